#pragma once

#include "comm/distributor.hpp"
#include "particles/rows.hpp"

#include <optional>

namespace kshard::detail::swarm {

/// The way from a set's particles to rows in order of id, cut evenly over the ranks. All of it is collective.
class IdOrder {
 public:
  /// Throws if two particles have the same id. The store must outlive this, unchanged.
  IdOrder(std::string_view call, const Store& store);

  /// A new array of one field.
  AnyArray arrange(const Column& column) const;

 private:
  /// The rows of a field that this rank is to hold, as they arrive.
  Memory collect(const Column& column) const;

  std::string_view call_;
  const Store& store_;
  Index total_;
  RowList leaving_;
  std::optional<Distributor> distributor_;
  RowList arrived_;
};

/// The way back: fills an empty store with the rows of arrays, migrates and sorts. It asks for one array at a time, so
/// that only one is held beside the store. `code` is for a shape that does not fit.
Store assemble(const char* call, Store store, const std::vector<std::string>& names,
               FunctionRef<AnyArray(const std::string&)> array_of, ErrorCode code);

}  // namespace kshard::detail::swarm

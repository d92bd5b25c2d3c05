#pragma once

#include <kshard/layout/print.hpp>

namespace kshard {

/// How a matrix enters an operation. It is read in that form where it lies, and never copied whole.
enum class Form {
  plain,       ///< As it is stored.
  transposed,  ///< With rows and columns swapped.
  conjugated,  ///< With each element's complex conjugate.
  adjoint      ///< Both transposed and conjugated.
};

/// Its name in the code.
/// @param form What to describe.
std::string to_string(Form form);

/// The half of a square matrix that counts, the diagonal included.
enum class Triangle {
  lower,  ///< The elements whose column is at most their row.
  upper   ///< The elements whose column is at least their row.
};

/// Its name in the code.
/// @param triangle What to describe.
std::string to_string(Triangle triangle);

namespace detail {

constexpr bool transposes(Form form) { return form == Form::transposed || form == Form::adjoint; }
constexpr bool conjugates(Form form) { return form == Form::conjugated || form == Form::adjoint; }

constexpr Form form_of(bool transposed, bool conjugated) {
  if (transposed) return conjugated ? Form::adjoint : Form::transposed;
  return conjugated ? Form::conjugated : Form::plain;
}

}  // namespace detail
}  // namespace kshard

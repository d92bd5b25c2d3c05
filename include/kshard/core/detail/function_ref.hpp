#pragma once

namespace kshard::detail {

template <class Signature>
class FunctionRef;

/// Lends a callable to compiled code for the length of one call. Unlike `std::function` it never allocates.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
  FunctionRef(const F& f) : object_(&f), call_(&call<F>) {}

  Result operator()(Args... args) const { return call_(object_, args...); }

 private:
  template <class F>
  static Result call(const void* object, Args... args) {
    return (*static_cast<const F*>(object))(args...);
  }

  const void* object_;
  Result (*call_)(const void*, Args...);
};

}  // namespace kshard::detail

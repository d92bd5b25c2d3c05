#pragma once

#include <kshard/core/detail/function_ref.hpp>
#include <kshard/core/detail/noncopyable.hpp>
#include <kshard/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <string_view>
#include <utility>

namespace kshard::detail {

/// Throws an `Error` with a formatted message.
template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...), code);
}

/// The same for an invalid argument.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `f`, and puts the name of the user's call in front of any `Error` that it throws.
template <class F>
decltype(auto) in_call(std::string_view call, F&& f) {
  try {
    return std::forward<F>(f)();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", call, error.what());
  }
}

/// Runs `f`, and returns whatever it throws as an `Error`.
std::optional<Error> failure_of(FunctionRef<void()> f);

}  // namespace kshard::detail

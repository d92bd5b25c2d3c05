#include "core/fail.hpp"

namespace kshard {

std::string to_string(ErrorCode code) {
  constexpr const char* names[] = {"invalid_argument", "invalid_state", "unsupported",  "out_of_memory",
                                   "mismatched_calls", "singular",      "not_found",    "file_access",
                                   "damaged_file",     "external",      "not_converged"};
  return names[static_cast<int>(code)];
}

std::optional<Error> detail::failure_of(FunctionRef<void()> f) {
  try {
    f();
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error("cannot allocate host memory", ErrorCode::out_of_memory);
  } catch (const std::exception& error) {
    return Error(error.what(), ErrorCode::external);
  } catch (...) {
    return Error("an exception that is not a std::exception", ErrorCode::external);
  }
  return std::nullopt;
}

}  // namespace kshard

#pragma once

#include <stdexcept>
#include <string>

namespace kshard {

/// The kind of an `Error`, for programs that act on it. A collective call gives every rank the same one.
enum class ErrorCode {
  invalid_argument,  ///< A shape, an axis, a sharding, an option or a value that the call cannot take.
  invalid_state,     ///< A call out of order: MPI is not running, a plan is already started, a file is closed.
  unsupported,       ///< A valid request that this build, this MPI or this release cannot serve.
  out_of_memory,     ///< Host or device memory cannot be had.
  mismatched_calls,  ///< The ranks make different calls, or give different arguments.
  singular,          ///< A matrix is singular, or not positive definite.
  not_found,         ///< A file, a dataset, an attribute or a checkpoint is not there.
  file_access,       ///< The system refuses a file: no permission, no room, a lock or a failed device.
  damaged_file,      ///< A file's contents are not what its format or its checksums promise.
  external,          ///< Another library has failed, or a function of the caller's has thrown something else.
  not_converged      ///< An iteration has stopped short of its tolerance.
};

/// The enumerator's name.
/// @param code Any code.
std::string to_string(ErrorCode code);

/// The base of all that kshard throws. A collective call throws it on every rank or on none, as long as the
/// ranks make the same calls.
class Error : public std::runtime_error {
 public:
  /// An error for kshard's callbacks to throw, or for a program's own checks.
  /// @param message What `what()` returns.
  /// @param code What `code()` returns.
  explicit Error(const std::string& message, ErrorCode code = ErrorCode::invalid_argument)
      : std::runtime_error(message), code_(code) {}

  /// The kind of failure. Unlike the message, it does not change between releases.
  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

/// Its message.
/// @param error What to describe.
inline std::string to_string(const Error& error) { return error.what(); }

}  // namespace kshard

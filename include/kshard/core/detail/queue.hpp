#pragma once

#include <kshard/config.hpp>
#include <kshard/core/detail/function_ref.hpp>
#include <kshard/core/detail/memory.hpp>
#include <kshard/core/detail/noncopyable.hpp>
#include <kshard/core/detail/tuning.hpp>

#include <memory>
#include <string>

namespace kshard::detail {

class Context;
class Event;
class LateWork;

/// Whether work may still be under way when the call that gave it returns. The page-protected build puts work off
/// for as long as the events allow, so that a missing wait gives a wrong result there too.
inline constexpr bool is_asynchronous = on_gpu || KSHARD_PROTECT_MEMORY != 0;

/// Why the host waits for the device. Tests count each kind.
enum class WaitFor {
  message,  ///< Its data must be ready for MPI.
  count,    ///< The sizes of messages or the course of an algorithm depend on it.
  result,   ///< The caller has asked for it.
  other     ///< Setting up, and host memory that must be done with on return.
};

/// An execution instance, whose work runs in the order in which it is given, with the workspace and the vendors'
/// handles that belong to it. Only events order the work of two queues.
class Queue : NonCopyable {
 public:
  Queue(Context& context, const ExecutionSpace& instance);
  ~Queue();

  Context& context() const { return context_; }
  const Tuning& tuning() const { return tuning_; }
  const ExecutionSpace& instance() const { return instance_; }

  /// Workspace, which returns to the queue when the last copy of the result dies. The queue holds no more blocks than
  /// were ever in use at once. Failure aborts the job.
  ///
  /// This queue may still be working on it for its last user. So the host, MPI or another queue must first wait for an
  /// event that is recorded after this call, and it must not die before this queue has waited for their work.
  Memory borrow(Space space, Index bytes);

  /// Whether `borrow` would need no allocation.
  bool has_workspace(Space space, Index bytes) const;

  /// Frees the workspace that is not in use.
  void release_workspace();

  /// Copies bytes between device and pinned memory, without a kernel. Host memory must be followed by `synchronize`.
  void copy(void* target, const void* source, Index bytes);

  /// Copies from host memory, which may change as soon as this returns.
  void upload(void* target, const void* source, Index bytes);

  /// Holds back later work until an event, or until all that another queue has been given. The host does not wait.
  void wait_for(const Event& event);
  void wait_for(Queue& other);

  /// Makes the host wait for this queue's work, and no other.
  void synchronize(WaitFor reason);

  /// Divides [0, count) among the host's threads, and calls `body(thread, begin, end)` on each, as one Kokkos kernel.
  /// It runs at once, whatever is queued.
  void on_host_threads(const std::string& label, Index count, FunctionRef<void(int, Index, Index)> body);

  /// A kernel without its type. A CPU runs a range of it by `run(object, begin, end, scratch_bytes)`.
  struct Kernel {
    const void* object;
    std::size_t bytes;
    void (*run)(const void*, Index, Index, Index);
    Index scratch_bytes;
  };

  /// Queues a kernel on a CPU. One that runs late has been copied byte by byte, as a GPU's is.
  void launch_on_host(const std::string& label, Index count, const Kernel& kernel);

  /// This queue's one `Handle`, which is made from the queue at the first call, and dies before Kokkos stops.
  template <class Handle>
  Handle& handle() {
    std::shared_ptr<void>& slot = handle_slot(typeid(Handle));
    if (!slot) slot = std::make_shared<Handle>(*this);
    return *static_cast<Handle*>(slot.get());
  }

  /// Null outside the page-protected build.
  LateWork* late_work() const { return late_work_.get(); }

  /// While one exists, a CPU has run all that the queue was given. A user's functor runs so, since it may touch memory
  /// that no event guards.
  class Immediate : NonCopyable {
   public:
    explicit Immediate(Queue& queue) : queue_(queue) {
      if constexpr (KSHARD_PROTECT_MEMORY != 0) queue_.count_immediate(1);
    }
    ~Immediate() {
      if constexpr (KSHARD_PROTECT_MEMORY != 0) queue_.count_immediate(-1);
    }

   private:
    Queue& queue_;
  };

 private:
  friend class Event;
  struct State;

  std::shared_ptr<void>& handle_slot(const std::type_info& type);
  void count_immediate(int change);

  Context& context_;
  const Tuning& tuning_;
  ExecutionSpace instance_;
  std::shared_ptr<LateWork> late_work_;
  std::unique_ptr<State> state_;
};

/// The queue of the context on an instance, for a call that has no mesh.
std::shared_ptr<Queue> queue_on(const ExecutionSpace& instance);

/// The default instance's queue, for a call that has neither a mesh nor an instance. Its work follows all that other
/// contexts have been given, and theirs follows it.
class DefaultQueue : NonCopyable {
 public:
  DefaultQueue();
  ~DefaultQueue();

  Queue& get() const { return queue_; }

 private:
  Queue& queue_;
};

}  // namespace kshard::detail

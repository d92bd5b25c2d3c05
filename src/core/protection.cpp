#include "core/late_work.hpp"
#include "core/protection.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <string_view>
#include <vector>

namespace kshard::detail {
namespace {

constexpr bool protecting = KSHARD_PROTECT_MEMORY != 0;
static_assert(!(protecting && on_gpu), "kshard: KSHARD_PROTECT_MEMORY is for builds without a GPU");

Index page_bytes() { return sysconf(_SC_PAGESIZE); }

/// The protected pages of the process. Kokkos Tools callbacks open them for kernels, deep copies and KokkosBlas.
class Pages {
 public:
  static Pages& instance() {
    static Pages& pages = *new Pages;  // never destroyed: a static array may be freed at any time
    return pages;
  }

  void add(std::byte* first, Index bytes) { set_access(first, spans_[first] = {static_cast<std::size_t>(bytes)}); }

  void set_idle(std::byte* first, bool is_idle) {
    Span& span = spans_.at(first);
    span.is_idle = is_idle;
    if (depth_ > 0) set_access(first, span);
  }

  bool holds(const void* data) const {
    auto* const place = static_cast<std::byte*>(const_cast<void*>(data));
    const auto next = spans_.upper_bound(place);
    return next != spans_.begin() && place <= std::prev(next)->first + std::prev(next)->second.bytes;
  }

  void open() {
    if (depth_++ == 0) set_all();
  }

  void close() {
    if (--depth_ == 0) set_all();
  }

 private:
  struct Span {
    std::size_t bytes = 0;
    bool is_idle = false;  // and then never opened
  };

  Pages() {
    namespace tools = Kokkos::Tools::Experimental;
    tools::set_begin_parallel_for_callback(begin);
    tools::set_end_parallel_for_callback(end);
    tools::set_begin_parallel_reduce_callback(begin);
    tools::set_end_parallel_reduce_callback(end);
    tools::set_begin_parallel_scan_callback(begin);
    tools::set_end_parallel_scan_callback(end);
    tools::set_begin_deep_copy_callback(begin);
    tools::set_end_deep_copy_callback(end);
    tools::set_push_region_callback([](const char* name) { instance().push_region(name); });
    tools::set_pop_region_callback([] { instance().pop_region(); });
    tools::set_deallocate_data_callback([](Kokkos::Tools::SpaceHandle, const char*, const void* data,
                                           std::uint64_t bytes) { instance().remove(data, bytes); });
  }

  template <class... Arguments>
  static void begin(Arguments... /*of the kernel or copy*/) {
    LateWork::run_shared_queues();
    instance().open();
  }

  template <class... Arguments>
  static void end(Arguments... /*of the kernel*/) {
    instance().close();
  }

  void push_region(std::string_view name) {
    regions_.push_back(name.rfind("KokkosBlas::", 0) == 0);
    if (regions_.back()) begin();
  }

  void pop_region() {
    if (regions_.empty()) return;  // it began before the first array was made
    if (regions_.back()) close();
    regions_.pop_back();
  }

  void remove(const void* data, std::uint64_t bytes) {
    LateWork::run_all_queues();  // a GPU frees memory only when it is idle
    auto* const first = static_cast<std::byte*>(const_cast<void*>(data));
    const auto span = spans_.lower_bound(first);
    if (span == spans_.end() || span->first >= first + bytes) return;
    mprotect(span->first, span->second.bytes, PROT_READ | PROT_WRITE);
    spans_.erase(span);
  }

  void set_access(std::byte* first, const Span& span) const {
    mprotect(first, span.bytes, depth_ > 0 && !span.is_idle ? PROT_READ | PROT_WRITE : PROT_NONE);
  }

  void set_all() const {
    for (const auto& [first, span] : spans_) {
      if (!span.is_idle) set_access(first, span);
    }
  }

  std::map<std::byte*, Span> spans_;
  std::vector<bool> regions_;  // whether each open region has opened the pages
  int depth_ = 0;
};

}  // namespace

Index protection_margin() { return protecting ? 3 * page_bytes() : 0; }

std::byte* protect(std::byte* allocation, Index bytes) {
  if (!protecting) return allocation;
  std::byte* const first = allocation + wrap(-reinterpret_cast<std::intptr_t>(allocation), page_bytes());
  Pages::instance().add(first, round_up(bytes, page_bytes()));
  return first;
}

void set_idle(std::byte* data, bool is_idle) {
  if (protecting) Pages::instance().set_idle(data, is_idle);
}

bool is_unprotected(const void* data) { return protecting && data != nullptr && !Pages::instance().holds(data); }

void DeviceAccess::open(Queue* queue) {
  if (queue != nullptr) immediate_.emplace(*queue);
  Pages::instance().open();
}

void DeviceAccess::close() { Pages::instance().close(); }

}  // namespace kshard::detail

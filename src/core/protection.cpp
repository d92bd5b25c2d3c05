#include "core/late_work.hpp"
#include "core/protection.hpp"

#include <kshard/config.hpp>
#include <kshard/core/compat.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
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

  void add(std::byte* first, Index bytes) {
    spans_[first] = static_cast<std::size_t>(bytes);
    if (depth_ == 0) mprotect(first, spans_[first], PROT_NONE);
  }

  void set_idle(std::byte* first, bool is_idle) {
    auto span = (is_idle ? spans_ : idle_spans_).extract(first);
    if (depth_ > 0) mprotect(first, span.mapped(), is_idle ? PROT_NONE : PROT_READ | PROT_WRITE);
    (is_idle ? idle_spans_ : spans_).insert(std::move(span));
  }

  bool holds(const void* data) const {
    auto* const place = static_cast<std::byte*>(const_cast<void*>(data));
    return std::any_of(std::begin(all_spans_), std::end(all_spans_), [&](const auto* spans) {
      const auto next = spans->upper_bound(place);
      return next != spans->begin() && place <= std::prev(next)->first + std::prev(next)->second;
    });
  }

  void open() {
    if (depth_++ == 0) set_all(PROT_READ | PROT_WRITE);
  }

  void close() {
    if (--depth_ == 0) set_all(PROT_NONE);
  }

 private:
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
    for (auto* const spans : all_spans_) {
      const auto span = spans->lower_bound(first);
      if (span == spans->end() || span->first >= first + bytes) continue;
      mprotect(span->first, span->second, PROT_READ | PROT_WRITE);
      spans->erase(span);
    }
  }

  void set_all(int access) const {
    for (const auto& [first, bytes] : spans_) mprotect(first, bytes, access);
  }

  std::map<std::byte*, std::size_t> spans_;
  std::map<std::byte*, std::size_t> idle_spans_;  // which are never opened
  std::map<std::byte*, std::size_t>* all_spans_[2] = {&spans_, &idle_spans_};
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

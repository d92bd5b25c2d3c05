#include "comm/ring.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <random>

namespace kshard::detail {
namespace {

static_assert(std::atomic<Index>::is_always_lock_free, "a lock would not be shared between processes");

/// Opens one empty file of shared memory on all ranks of a node, and takes its name away. Returns -1 on failure.
int open_nameless_file(const Team& node) {
  int file = -1;
  std::string name;
  if (node.rank() == 0) {
    name = fmt::format("/kshard-{}-{:x}", getpid(), std::random_device()());
    file = shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
    if (file < 0) name.clear();
  }
  name = node.broadcast(name, 0);
  if (name.empty()) return -1;
  if (node.rank() != 0) file = shm_open(name.c_str(), O_RDWR, 0);
  call_and_wait(MPI_Ibarrier, node.comm());
  if (node.rank() == 0) shm_unlink(name.c_str());
  return file;
}

}  // namespace

std::unique_ptr<Ring> Ring::open(const Team& all, const Team& node) {
  std::unique_ptr<Ring> ring(new Ring);
  bool works = true;
  if (node.size() > 1) {
    ring->members_ = node.all_gather({all.rank()});
    const int file = open_nameless_file(node);
    works = file >= 0 && ring->map(file, node);
    if (file >= 0) close(file);
  }
  return all.all(works) ? std::move(ring) : nullptr;
}

bool Ring::map(int file, const Team& node) {
  // A rank's slots should stay in its cache, however many peers share them.
  constexpr Index page = 4096;
  const Index peers = node.size() - 1;
  slot_bytes_ = std::clamp<Index>((Index{2} << 20) / peers / Pipe::slots / page, 1, 32) * page;
  const Index pipe_bytes = Index{sizeof(Pipe::Counts)} + Pipe::slots * slot_bytes_;
  const Index share = round_up(peers * pipe_bytes, page);
  const auto bytes = static_cast<std::size_t>(share * node.size());

  // Reserving now turns a full /dev/shm into a fallback, instead of a SIGBUS later.
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur < bytes) return false;
  if (posix_fallocate(file, share * node.rank(), share) != 0) return false;
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return false;
  memory_ = memory;
  bytes_ = bytes;

  const auto pipe = [&](int sender, int receiver) {
    const Index offset = receiver * share + (sender > receiver ? sender - 1 : sender) * pipe_bytes;
    return Pipe(static_cast<std::byte*>(memory_) + (sender == receiver ? 0 : offset), slot_bytes_);
  };
  for (int peer = 0; peer < node.size(); ++peer) {
    outgoing_.push_back(pipe(node.rank(), peer));
    incoming_.push_back(pipe(peer, node.rank()));
  }
  return true;
}

Ring::~Ring() {
  if (memory_ != nullptr) munmap(memory_, bytes_);
}

Pipe* Ring::find(std::vector<Pipe>& pipes, int rank) const {
  const auto member = std::lower_bound(members_.begin(), members_.end(), rank);
  return member != members_.end() && *member == rank ? pipes.data() + (member - members_.begin()) : nullptr;
}

}  // namespace kshard::detail

#include "comm/ring.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <utility>

namespace kshard::detail {
namespace {

static_assert(std::atomic<Index>::is_always_lock_free, "a lock would not be shared between processes");

/// The sizes of the ring of a node, in bytes.
struct RingSizes {
  explicit RingSizes(int ranks) {
    // A rank's slots should stay in its cache, however many peers share them.
    constexpr Index page = 4096;
    const Index peers = ranks - 1;
    slot = std::clamp<Index>((Index{2} << 20) / peers / Pipe::slots / page, 1, 32) * page;
    pipe = Index{sizeof(Pipe::Counts)} + Pipe::slots * slot;
    share = round_up(peers * pipe, page);
    whole = share * ranks;
  }

  Index slot;
  Index pipe;
  Index share;  // of one rank
  Index whole;
};

bool may_grow(int file, Index bytes, int ranks) {
  struct statvfs system {};
  if (fstatvfs(file, &system) != 0) return false;
  const auto bytes_in = [&](fsblkcnt_t blocks) { return static_cast<Index>(blocks * system.f_frsize); };
  const bool has_no_limit = system.f_blocks == 0;
  return has_no_limit || leaves_room_for_mpi(bytes_in(system.f_blocks), bytes_in(system.f_bavail), bytes, ranks);
}

/// Opens one empty file of shared memory on all ranks of a node, and takes its name away. Returns -1 on failure, or if
/// there is no room for a ring.
int open_nameless_file(const Communicator& node) {
  int file = -1;
  std::string name;
  if (node.rank() == 0) {
    name = fmt::format("/kshard-{}-{:x}", getpid(), std::random_device()());
    file = shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
    if (file >= 0 && !may_grow(file, RingSizes(node.size()).whole, node.size())) {
      shm_unlink(name.c_str());
      close(std::exchange(file, -1));
    }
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

bool leaves_room_for_mpi(Index capacity, Index free, Index bytes, int ranks) {
  // Open MPI 4 has 4 MiB for each rank. The node may have more ranks than the mesh, hence the half.
  constexpr Index mebibyte = Index{1} << 20;
  return free - bytes >= std::max(4 * mebibyte * ranks, std::min(capacity / 2, 1024 * mebibyte));
}

std::unique_ptr<Ring> Ring::open(const Communicator& all, const Communicator& node) {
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

bool Ring::map(int file, const Communicator& node) {
  const RingSizes sizes(node.size());
  slot_bytes_ = sizes.slot;
  const auto bytes = static_cast<std::size_t>(sizes.whole);

  // Reserving now turns a full /dev/shm into a fallback, instead of a SIGBUS later.
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur < bytes) return false;
  if (posix_fallocate(file, sizes.share * node.rank(), sizes.share) != 0) return false;
  if (!may_grow(file, 0, node.size())) return false;  // other meshes may have taken theirs meanwhile
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return false;
  memory_ = memory;
  bytes_ = bytes;

  const auto pipe = [&](int sender, int receiver) {
    const Index offset = receiver * sizes.share + (sender > receiver ? sender - 1 : sender) * sizes.pipe;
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

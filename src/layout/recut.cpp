#include "layout/recut.hpp"

namespace kshard::detail {

Partition with_spec(const Partition& before, const PartitionSpec& spec) {
  Partition after(before.grid(), spec);
  for (int d = 0; d < max_rank; ++d) {
    const std::optional<Cuts>& cuts = before.cuts(d);
    if (cuts && !before.axes(d).empty() && before.axes(d) == after.axes(d)) after = after.with_cuts(d, *cuts);
  }
  return after;
}

Partition with_cut_moved(const Partition& before, int from, int to) {
  std::vector<SpecEntry> entries = before.spec().entries();
  entries.resize(std::max(entries.size(), static_cast<std::size_t>(to) + 1));
  std::vector<std::string>& source = entries[static_cast<std::size_t>(from)].names;
  std::vector<std::string>& target = entries[static_cast<std::size_t>(to)].names;
  target.insert(target.end(), source.begin(), source.end());
  source.clear();
  return with_spec(before, PartitionSpec(entries));
}

Partition with_whole_axis(const Layout& layout, int dim) {
  const Partition& before = layout.partition();
  if (before.axes(dim).empty()) return with_spec(before, before.spec());
  const auto shard_with = [&](int to) {
    return Layout(with_cut_moved(before, dim, to), layout.shape()).largest_shard().size();
  };
  int best = dim == 0 ? 1 : 0;
  for (int d = best + 1; d < layout.rank(); ++d) {
    if (d != dim && shard_with(d) < shard_with(best)) best = d;
  }
  return with_cut_moved(before, dim, best);
}

Partition by_all_cuts(const Partition& before) {
  SpecEntry all;
  for (const SpecEntry& entry : before.spec().entries())
    all.names.insert(all.names.end(), entry.names.begin(), entry.names.end());
  return {before.grid(), PartitionSpec(all)};
}

}  // namespace kshard::detail

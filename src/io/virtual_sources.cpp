#include "io/virtual_sources.hpp"
#include "platform/job.hpp"

#include <filesystem>
#include <sstream>

namespace kshard::detail::h5 {
namespace {

namespace fs = std::filesystem;

constexpr const char* cannot_read_mapping = "cannot read the mappings of a virtual dataset";

/// HDF5 follows a cycle of virtual datasets until its stack overflows.
constexpr int max_levels = 16;

/// HDF5 ends a numbered series at the first source that is missing. So many more are tried, to tell a gap from the end.
constexpr hsize_t numbers_past_the_end = 100;

/// A half-open box of any rank.
struct Bounds {
  bool overlaps(const Bounds& other) const {
    for (std::size_t d = 0; d < std::min(lo.size(), other.lo.size()); ++d) {
      if (std::max(lo[d], other.lo[d]) >= std::min(hi[d], other.hi[d])) return false;
    }
    return true;
  }

  Extents lo;
  Extents hi;
};

Bounds whole(hid_t space) {
  const Extents extents = extents_of(space);
  return {Extents(extents.size()), extents};
}

/// The blocks that a selection repeats without end along one axis.
struct Repetition {
  /// How many indices it selects below `end`.
  hsize_t count_below(hsize_t end) const {
    if (end <= start) return 0;
    return block == H5S_UNLIMITED ? end - start
                                  : (end - start) / stride * block + std::min((end - start) % stride, block);
  }

  hsize_t blocks_below(hsize_t end) const { return end > start ? (end - start - 1) / stride + 1 : 0; }

  std::size_t axis;
  hsize_t start;
  hsize_t stride;
  hsize_t block;
};

/// One side of a mapping.
struct Selection {
  explicit Selection(const Id& space) : bounds(whole(space)), is_all(H5Sget_select_type(space) == H5S_SEL_ALL) {
    const std::size_t rank = bounds.lo.size();
    if (is_all || H5Sis_regular_hyperslab(space) <= 0) {
      elements = static_cast<hsize_t>(H5Sget_select_npoints(space));
      if (is_all) return;
      check(H5Sget_select_bounds(space, bounds.lo.data(), bounds.hi.data()), cannot_read_mapping);
      for (hsize_t& last : bounds.hi) ++last;
      return;
    }
    Extents stride(rank);
    Extents count(rank);
    Extents block(rank);
    check(H5Sget_regular_hyperslab(space, bounds.lo.data(), stride.data(), count.data(), block.data()),
          cannot_read_mapping);
    for (std::size_t d = 0; d < rank; ++d) {
      const bool is_unlimited = count[d] == H5S_UNLIMITED || block[d] == H5S_UNLIMITED;
      if (is_unlimited) repetition = {d, bounds.lo[d], std::max<hsize_t>(stride[d], 1), block[d]};
      elements *= is_unlimited ? block[d] : count[d] * block[d];
      bounds.hi[d] = is_unlimited ? H5S_UNLIMITED : bounds.lo[d] + (count[d] - 1) * stride[d] + block[d];
    }
  }

  Bounds bounds;
  bool is_all;           ///< Of a source, the file then keeps no shape.
  hsize_t elements = 1;  ///< With a repetition, those of one block.
  std::optional<Repetition> repetition;
};

/// Whether a source that is mapped as a whole has so many elements, or has only grown by further steps.
bool is_of_size(hid_t space, hsize_t elements) {
  const auto stored = static_cast<hsize_t>(H5Sget_simple_extent_npoints(space));
  return stored == elements || (stored > elements && has_steps(space));
}

/// In the name of a source, "%b" stands for the number of a block and "%%" for '%'.
std::string with_number(const std::string& pattern, hsize_t number) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_escape = pattern[i] == '%' && i + 1 < pattern.size();
    if (is_escape) ++i;
    name += is_escape && pattern[i] == 'b' ? std::to_string(number) : std::string(1, pattern[i]);
  }
  return name;
}

/// One of HDF5's variables for prefixes, in which "${ORIGIN}" is the folder of the dataset's file.
std::string prefix_from(const char* variable, hid_t dataset) {
  constexpr std::string_view origin = "${ORIGIN}";
  std::string prefix(environment(variable).value_or(""));
  if (prefix.rfind(origin, 0) != 0) return prefix;
  return prefix.replace(0, origin.size(), (fs::absolute(name_from(H5Fget_name, dataset)).parent_path() / "").string());
}

/// Where HDF5 looks for a source file, in its order. See `H5Pset_virtual`.
std::vector<fs::path> places_of(fs::path name, hid_t dataset) {
  constexpr const char* variable = "HDF5_VDS_PREFIX";
  std::vector<fs::path> places;
  if (name.is_absolute()) places.push_back(std::exchange(name, name.filename()));
  std::istringstream prefixes{std::string(environment(variable).value_or(""))};
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    if (!prefix.empty()) places.push_back(prefix / name);
  }
  if (const std::string prefix = prefix_from(variable, dataset); !prefix.empty()) places.push_back(prefix / name);
  const fs::path home = name_from(H5Fget_name, dataset);
  std::error_code unknown;
  places.insert(places.end(), {home.parent_path() / name, name, fs::canonical(home, unknown).parent_path() / name});
  return places;
}

/// With the access and the properties of the virtual dataset's file, as HDF5 will open it.
Id open_source_file(const std::string& name, hid_t dataset) {
  Id home(H5Iget_file_id(dataset));
  if (name == ".") return home;
  unsigned intent = 0;
  H5Fget_intent(home, &intent);
  const Id properties(H5Fget_access_plist(home));
  Error cause(fmt::format("its source file '{}' is missing", name), ErrorCode::not_found);
  for (const fs::path& place : places_of(name, dataset)) {
    if (std::error_code unknown; !fs::is_regular_file(place, unknown)) continue;
    if (const hid_t file = H5Fopen(place.c_str(), intent, properties); file >= 0) return Id(file);
    cause = *failure_of([&] { fail_with_cause(fmt::format("cannot open its source file '{}'", name)); });
  }
  throw Error(cause);
}

void expect_external_files(hid_t dataset, hid_t properties) {
  const int files = H5Pget_external_count(properties);
  if (files <= 0) return;
  auto left = static_cast<hsize_t>(H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset)))) *
              H5Tget_size(Id(H5Dget_type(dataset)));
  for (int i = 0; i < files && left > 0; ++i) {
    char name[4096] = {};
    off_t offset = 0;
    hsize_t bytes = 0;
    check(H5Pget_external(properties, static_cast<unsigned>(i), sizeof name - 1, name, &offset, &bytes),
          "cannot list the external files");
    bytes = std::min(bytes, left);
    left -= bytes;
    const fs::path path = fs::path(prefix_from("HDF5_EXTFILE_PREFIX", dataset)) / name;
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error) {
      fail(error == std::errc::no_such_file_or_directory ? ErrorCode::not_found : ErrorCode::file_access,
           "cannot read its external file '{}': {}{}", path.string(), error.message(),
           path.is_relative() ? "; HDF5 looks in the working folder, or in HDF5_EXTFILE_PREFIX" : "");
    }
    if (const hsize_t end = static_cast<hsize_t>(offset) + bytes; size < end) {
      fail(ErrorCode::damaged_file, "its external file '{}' has {} bytes, and needs {}", path.string(), size, end);
    }
  }
}

/// The sources of a dataset, and theirs in turn.
class Sources {
 public:
  void add_those_of(hid_t dataset, const Bounds& box, int level = 0) {
    const Id properties(H5Dget_create_plist(dataset));
    expect_external_files(dataset, properties);
    if (H5Pget_layout(properties) != H5D_VIRTUAL) return;
    if (level == max_levels)
      fail(ErrorCode::unsupported, "virtual datasets form a cycle, or nest over {} deep", max_levels);
    const Extents extents = extents_of(Id(H5Dget_space(dataset)));
    std::size_t count = 0;
    check(H5Pget_virtual_count(properties, &count), cannot_read_mapping);
    for (std::size_t i = 0; i < count; ++i) {
      const Id space(H5Pget_virtual_vspace(properties, i), cannot_read_mapping);
      if (H5Sget_select_type(space) == H5S_SEL_NONE) continue;
      const Mapping mapping{dataset,
                            level,
                            name_from(H5Pget_virtual_filename, hid_t{properties}, i),
                            name_from(H5Pget_virtual_dsetname, hid_t{properties}, i),
                            Selection(space),
                            Selection(Id(H5Pget_virtual_srcspace(properties, i), cannot_read_mapping))};
      const std::optional<Repetition>& blocks = mapping.to.repetition;
      // An unlimited dataset ends where its sources do, so a missing one can also make it shorter.
      const bool reaches_end = blocks && box.hi[blocks->axis] >= extents[blocks->axis];
      if (blocks && !mapping.from.repetition) {
        add_series(mapping, *blocks, extents[blocks->axis], box);
        if (reaches_end) expect_no_gap(mapping, *blocks, extents[blocks->axis]);
      } else if (reaches_end || mapping.to.bounds.overlaps(box)) {
        add(mapping, 0, box);
      }
    }
  }

 private:
  struct Mapping {
    std::string source(hsize_t number) const {
      return fmt::format("source dataset '{}' in '{}'", with_number(name, number), with_number(file, number));
    }

    Id open(hsize_t number) const {
      const Id opened = open_source_file(with_number(file, number), dataset);
      return {H5Dopen2(opened, with_number(name, number).c_str(), H5P_DEFAULT), "cannot open its " + source(number)};
    }

    hid_t dataset;
    int level;
    std::string file;
    std::string name;
    Selection to;
    Selection from;
  };

  void add(const Mapping& mapping, hsize_t number, const Bounds& box) {
    const hid_t source = datasets_.emplace_back(mapping.open(number));
    const Id space(H5Dget_space(source));
    const Bounds stored = whole(space);
    Bounds needed = mapping.from.is_all ? stored : mapping.from.bounds;
    bool fits = mapping.from.is_all ? is_of_size(space, mapping.to.elements) : needed.hi.size() == stored.hi.size();
    if (const auto& from = mapping.from.repetition; fits && from && mapping.to.repetition) {
      const Repetition& to = *mapping.to.repetition;
      needed.hi[from->axis] = stored.hi[from->axis];
      fits = from->count_below(stored.hi[from->axis]) >= to.count_below(box.hi[to.axis]);
    }
    if (!fits || !std::equal(needed.hi.begin(), needed.hi.end(), stored.hi.begin(), std::less_equal<>())) {
      fail(ErrorCode::damaged_file, "its {} has shape ({}), which does not fit the mapping", mapping.source(number),
           fmt::join(stored.hi, ", "));
    }
    if (mapping.level > 0) return add_those_of(source, needed, mapping.level + 1);  // a cycle is named only once
    in_call("its " + mapping.source(number), [&] { add_those_of(source, needed, 1); });
  }

  /// Each block has a source of its own, with its number in the name.
  void add_series(const Mapping& mapping, const Repetition& blocks, hsize_t extent, const Bounds& box) {
    Bounds block = mapping.to.bounds;
    for (hsize_t number = 0; number < blocks.blocks_below(extent); ++number) {
      block.lo[blocks.axis] = blocks.start + number * blocks.stride;
      block.hi[blocks.axis] = block.lo[blocks.axis] + blocks.block;
      if (block.overlaps(box)) add(mapping, number, box);
    }
  }

  static void expect_no_gap(const Mapping& mapping, const Repetition& blocks, hsize_t extent) {
    const hsize_t count = blocks.blocks_below(extent);
    const std::optional<Error> end = failure_of([&] { mapping.open(count); });
    if (!end) return;
    if (extent == 0) throw Error(*end);
    for (hsize_t number = count + 1; number <= count + numbers_past_the_end; ++number) {
      if (!failure_of([&] { mapping.open(number); }))
        fail(end->code(), "{}, though there is a later {}", end->what(), mapping.source(number));
    }
  }

  /// HDF5 will hold them all open at once, and takes one for which no file descriptor is left as missing.
  std::vector<Id> datasets_;
};

}  // namespace

void expect_sources(hid_t dataset, const Region& box) {
  Bounds bounds = whole(Id(H5Dget_space(dataset)));
  for (int d = 0; d < std::min(box.lo.rank(), static_cast<int>(bounds.lo.size())); ++d) {
    bounds.lo[static_cast<std::size_t>(d)] = static_cast<hsize_t>(box.lo[d]);
    bounds.hi[static_cast<std::size_t>(d)] = static_cast<hsize_t>(box.hi[d]);
  }
  Sources().add_those_of(dataset, bounds);
}

}  // namespace kshard::detail::h5

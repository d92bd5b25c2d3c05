// Decides which datasets ParaView can show, and where their values lie.

#include "io/catalog.hpp"
#include "io/file_state.hpp"
#include "io/virtual_sources.hpp"
#include "io/xdmf_description.hpp"

#include <kshard/io/xdmf.hpp>

#include <cmath>

namespace kshard::detail::xdmf {
namespace {

/// Those of a tensor. A longer third axis is taken for one of space.
constexpr Index max_components_in_plane = 9;

constexpr std::string_view advice_on_offsets = "give the place of each in XdmfOptions::offsets";

/// By the stored type: the readers decode nothing, and leave conversions to HDF5.
NumberType number_type(hid_t dataset, const io::DatasetInfo& info) {
  h5::Id type(H5Dget_type(dataset));
  if (H5Tget_class(type) == H5T_ENUM) type = h5::Id(H5Tget_super(type));
  if (H5Tget_class(type) == H5T_FLOAT) return {"Float", H5Tget_size(type) <= 4 ? 4U : 8U};
  if (H5Tget_class(type) != H5T_INTEGER)
    fail(ErrorCode::unsupported, "XDMF shows cells of one integer or real, and not those of {}", to_string(info));
  for (const char* packing : {"scale_factor", "add_offset"}) {
    if (h5::has_attribute(dataset, packing))
      fail(ErrorCode::unsupported, "XDMF cannot apply the {} of {}; load it, and save the values", packing,
           to_string(info));
  }
  const std::size_t bytes = H5Tget_size(h5::Id(H5Tget_native_type(type, H5T_DIR_ASCEND)));
  if (H5Tget_sign(type) != H5T_SGN_NONE) return {bytes == 1 ? "Char" : "Int", bytes};
  // The readers' widest unsigned type has 32 bits, and saturates.
  if (bytes == 8) return {"Float", bytes};
  return {bytes == 1 ? "UChar" : "UInt", bytes};
}

Field inspect(const SerialFile& file, const std::string& name) {
  const h5::Id dataset = file.dataset(name);
  const io::DatasetInfo info = h5::describe(dataset, name);
  const NumberType type = number_type(dataset, info);
  h5::expect_sources(dataset, {});
  const std::vector<Index> shape(info.shape.begin() + (info.has_steps ? 1 : 0), info.shape.end());
  if (shape.size() < 2 || shape.size() > 4) fail("XDMF shows fields on 2 or 3 axes, and not {}", to_string(info));
  if (std::count(shape.begin(), shape.end(), 0) > 0) fail("{} has no values to show", to_string(info));
  expect_nameable(info.name);
  return {info, type, shape};
}

/// Three axes are those of a volume, unless another dataset or the options tell of a plane.
std::size_t grid_rank(const std::vector<Field>& datasets, const io::XdmfOptions& options) {
  const auto fits_plane = [](const Field& dataset) {
    const std::vector<Index>& shape = dataset.shape;
    return shape.size() == 2 || (shape.size() == 3 && shape[2] <= max_components_in_plane);
  };
  const auto solid = std::find_if_not(datasets.begin(), datasets.end(), fits_plane);
  const auto flat =
      std::find_if(datasets.begin(), datasets.end(), [](const Field& dataset) { return dataset.shape.size() == 2; });
  if (solid == datasets.end())
    return flat != datasets.end() || options.origin.size() == 2 || options.spacing.size() == 2 ? 2 : 3;
  if (flat != datasets.end()) fail("{} and {} are not on one grid", to_string(flat->info), to_string(solid->info));
  return 3;
}

/// Shapes alone may not show that a dataset is transposed.
void expect_one_order_of_axes(const std::vector<Field>& datasets) {
  std::map<std::string, std::pair<std::size_t, const io::DatasetInfo*>> first_use;
  for (const Field& dataset : datasets) {
    const io::DatasetInfo& info = dataset.info;
    for (std::size_t d = 0; d < dataset.shape.size(); ++d) {
      const std::string& name = info.names[d + (info.has_steps ? 1 : 0)];
      if (name.empty()) continue;
      const auto [axis, other] = first_use.try_emplace(name, d, &info).first->second;
      if (axis != d)
        fail("{} and {} are not on one grid: '{}' is another axis", to_string(*other), to_string(info), name);
    }
  }
}

std::vector<double> checked_axes(const std::string& what, const std::vector<double>& values, std::size_t rank) {
  if (values.size() != rank) fail("the grid has {} axes, but {} has {} numbers", rank, what, values.size());
  if (!std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); }))
    fail("{} is ({}), which is not finite", what, fmt::join(values, ", "));
  return values;
}

/// For each dataset and axis, the cells from the origin to the first value.
using Offsets = std::vector<std::vector<double>>;

Offsets given_offsets(const std::vector<std::string>& names, std::size_t rank, const io::XdmfOptions& options) {
  Offsets offsets;
  for (const std::string& name : names) {
    const auto found = options.offsets.find(name);
    if (found == options.offsets.end()) fail("there are offsets, but none for '{}'; {}", name, advice_on_offsets);
    offsets.push_back(checked_axes(fmt::format("the offset of '{}'", name), found->second, rank));
  }
  return offsets;
}

/// Along each axis the shortest datasets lie at the centres of the cells, and those with one more value at their ends.
Offsets offsets_by_shape(const std::vector<Field>& datasets, std::size_t rank) {
  Offsets offsets(datasets.size());
  std::vector<std::size_t> even_axes;
  for (std::size_t d = 0; d < rank; ++d) {
    const auto [shortest, longest] = std::minmax_element(
        datasets.begin(), datasets.end(), [&](const Field& a, const Field& b) { return a.shape[d] < b.shape[d]; });
    const Index cells = shortest->shape[d];
    if (longest->shape[d] - cells > 1) {
      fail("{} and {} are not on one grid, nor on a staggered one; {}", to_string(shortest->info),
           to_string(longest->info), advice_on_offsets);
    }
    if (longest->shape[d] == cells) even_axes.push_back(d);
    for (std::size_t i = 0; i < datasets.size(); ++i) offsets[i].push_back(datasets[i].shape[d] == cells ? 0.5 : 0);
  }
  if (even_axes.size() == rank) return {datasets.size(), std::vector(rank, 0.0)};

  // Cells and faces are centred along an axis on which all agree. With edges or nodes it could as well be the ends.
  for (std::size_t i = 0; i < datasets.size() && !even_axes.empty(); ++i) {
    if (std::count(offsets[i].begin(), offsets[i].end(), 0.0) > 1) {
      fail("the shapes do not tell whether {} lies at the centres or the ends of cells along axis {}; {}",
           to_string(datasets[i].info), even_axes.front(), advice_on_offsets);
    }
  }
  return offsets;
}

/// One for each staggering.
std::vector<Grid> grids_of(const std::vector<Field>& datasets, const std::vector<std::string>& names,
                           const io::XdmfOptions& options) {
  const std::size_t rank = grid_rank(datasets, options);
  expect_one_order_of_axes(datasets);
  const auto origin =
      options.origin.empty() ? std::vector(rank, 0.0) : checked_axes("its origin", options.origin, rank);
  const auto spacing =
      options.spacing.empty() ? std::vector(rank, 1.0) : checked_axes("its spacing", options.spacing, rank);
  const Offsets offsets =
      options.offsets.empty() ? offsets_by_shape(datasets, rank) : given_offsets(names, rank, options);

  std::vector<Grid> grids;
  for (std::size_t i = 0; i < datasets.size(); ++i) {
    const Field& field = datasets[i];
    Grid own{field.shape, origin, spacing, {}};
    own.shape.resize(rank);
    for (std::size_t d = 0; d < rank; ++d) own.origin[d] += offsets[i][d] * spacing[d];
    const auto same = std::find_if(grids.begin(), grids.end(), [&](const Grid& grid) {
      return grid.shape == own.shape && grid.origin == own.origin;
    });
    (same != grids.end() ? *same : grids.emplace_back(own)).fields.push_back(field);
  }
  return grids;
}

/// Those that every series has.
Index common_steps(const std::vector<Field>& datasets) {
  std::optional<Index> steps;
  for (const auto& [info, type, shape] : datasets) {
    if (info.has_steps) steps = std::min(steps.value_or(info.shape[0]), info.shape[0]);
  }
  return steps.value_or(0);
}

void write(SerialFile& file, const std::vector<std::string>& names, const io::XdmfOptions& options) {
  if (names.empty()) fail("there are no datasets to describe");
  std::vector<Field> datasets;
  datasets.reserve(names.size());
  for (const std::string& name : names) datasets.push_back(inspect(file, name));

  std::filesystem::path path = file.absolute_path();
  const Description description{path.filename(), grids_of(datasets, names, options)};
  expect_nameable(description.file_name);
  path.replace_extension(path.extension() == ".xdmf" ? ".xdmf.xdmf" : ".xdmf");
  const Index steps = common_steps(datasets);
  expect_series(steps, options.times);
  if (!file.is_replacement()) return write_description(path, description, steps, options.times);
  // Until the new file has its name, the description would be taken for the old one's.
  file.after_close = [=, times = options.times] { write_description(path, description, steps, times); };
}

}  // namespace
}  // namespace kshard::detail::xdmf

void kshard::io::write_xdmf(const File& file, const std::vector<std::string>& datasets, const XdmfOptions& options) {
  const detail::FileState& state = file.state();
  const auto region = state.enter("write_xdmf", datasets.size(), "datasets");
  state.on_root("write_xdmf", [&] { detail::xdmf::write(*state.serial, datasets, options); });
}

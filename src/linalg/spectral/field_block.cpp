#include "array/storage.hpp"
#include "comm/vector_sum.hpp"
#include "layout/recut.hpp"
#include "linalg/spectral/field_block.hpp"

#include <kshard/array/detail/movement.hpp>

namespace kshard::detail {
namespace {

AnyArray argument_like(const char* call, const AnyArray& model, bool is_block) {
  const std::vector<int> dims = first_axes(model.rank() - (is_block ? 0 : 1));
  return allocate(call, model.element_type(), selected(model.shape(), dims),
                  {model.mesh(), model.sharding().partition().select(dims)}, model.ghosts().select(dims),
                  Zeroed::everything, names_of(model, dims));
}

}  // namespace

FieldBlock::FieldBlock(const char* call, const AnyArray& model, Index count) {
  const int last = model.rank() - 1;
  Dims shape = model.shape();
  shape[last] = count;
  array_ = allocate(call, model.element_type(), shape, {model.mesh(), with_whole_axis(model.layout(), last)}, {},
                    Zeroed::everything);
}

Strided FieldBlock::rows(Span columns) const {
  const Strided& cells = cells_of(array_);
  const Index count = array_.shape()[array_.rank() - 1];
  return column_range(dense(cells.data, Space::device, cells.type, {cells.extents.size() / count, count}), columns);
}

Scratch FieldBlock::inner_products(Span columns, const FieldBlock& other, Span other_columns) const {
  Queue& queue = queue_of(array_);
  const Mesh& mesh = array_.mesh();
  Scratch products(queue, array_.element_type(), columns.size(), other_columns.size());
  if (array_.layout().replica(mesh.rank()) == 0) {
    gemm(queue, products.cells, {rows(columns), Form::adjoint}, other.rows(other_columns));
  } else {
    clear(queue, products.cells);
  }
  all_reduce_sum(network_of(mesh), all_axes(mesh), products.memory, products.cells.type);
  return products;
}

void FieldBlock::combine(Index first, Span columns, const Strided& weights) const {
  Queue& queue = queue_of(array_);
  const Index count = weights.extents[1];
  const Strided source = rows(columns);
  const Strided target = rows({first, first + count});
  const Index height = std::max<Index>(queue.tuning().line_sum_terms / std::max<Index>(count, 1), 256);
  const Scratch strip(queue, source.type, std::min(height, source.extents[0]), count);
  for (Index row = 0; row < source.extents[0]; row += height) {
    const Span part{row, std::min(row + height, source.extents[0])};
    const Strided results = row_range(strip.cells, {0, part.size()});
    gemm(queue, results, row_range(source, part), weights);
    copy(queue, row_range(target, part), results);
  }
}

std::vector<Subscript> FieldBlock::subscripts_for(const AnyArray& fields, Index first) const {
  std::vector<Subscript> subscripts(static_cast<std::size_t>(array_.rank()), whole);
  subscripts.back() = first;
  if (fields.rank() == array_.rank()) subscripts.back() = Range(first, first + fields.shape()[fields.rank() - 1]);
  return subscripts;
}

void FieldBlock::copy_into(const AnyArray& fields, Index first) const {
  move_into(fields, slicing(array_, subscripts_for(fields, first)));
}

void FieldBlock::assign(Index first, const AnyArray& fields) const {
  move_into(array_, assigning(array_, subscripts_for(fields, first), fields));
}

BlockOperator::BlockOperator(const char* call, const BlockMap& map, const AnyArray& model)
    : map_(map),
      width_(map.takes_blocks ? model.shape()[model.rank() - 1] : 1),
      out_(argument_like(call, model, map.takes_blocks)),
      in_(argument_like(call, model, map.takes_blocks)) {}

void BlockOperator::apply(const CallbackGuard& guard, const FieldBlock& out, const FieldBlock& in, Span columns) const {
  for (Index first = columns.begin; first < columns.end; first += width_) {
    if (first + width_ > columns.end) clear(queue_of(in_), in.rows({columns.end, first + width_}));
    in.copy_into(in_, first);
    guard.run([&] { map_.map(out_, in_); });
    out.assign(first, out_);
  }
}

}  // namespace kshard::detail

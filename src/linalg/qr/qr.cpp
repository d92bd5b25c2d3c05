#include "linalg/conditioning/scaling.hpp"
#include "linalg/qr/householder.hpp"

#include <kshard/linalg/basics.hpp>
#include <kshard/linalg/norm.hpp>
#include <kshard/linalg/qr.hpp>

namespace kshard::detail {
namespace {

constexpr Index max_replicated_order = 1024;

Sharding sharding_of_r(const AnyArray& a) {
  const Index n = a.shape()[1];
  if (a.shape()[0] < n) return a.sharding();
  return n <= max_replicated_order ? replicated(a.mesh()) : sharding_of_square(a);
}

/// Sets `q` to that of a factorisation, with each column multiplied by its sign.
void q_into(const char* call, const AnyArray& q, const Householder& factors, const std::vector<Number>& signs) {
  const AnyArray diagonal = identity(call, q.element_type(), q.shape()[1], sharding_of_square(q), {});
  if (!signs.empty()) scale_lines(diagonal, 0, signs);
  factors.expand_into(q, diagonal, true);
}

}  // namespace

/// The tree's nodes are serial, so it pays only once the ranks' own blocks are a few times taller than wide, or
/// a stack of even the narrowest panels would outgrow a block. On one GPU it is one call of cuSOLVER.
std::unique_ptr<Householder> Householder::of(const char* call, const AnyArray& a, const FactorOptions& options,
                                             const std::optional<AnyArray>& exponents) {
  const Index n = a.shape()[1];
  const Index rows = a.shape()[0] / a.mesh().size();
  const bool is_one_call = a.mesh().size() == 1 && rows >= n && n <= queue_of(a).tuning().max_unblocked_order &&
                           a.shape().size() < Index{1} << 29;
  const bool has_huge_stacks = rows >= n && Index{256} * a.mesh().size() > rows * n;
  const bool is_chosen = options.block != automatic || options.grid_rows != automatic;
  return !is_chosen && (rows >= 4 * n || has_huge_stacks || is_one_call)
             ? factor_by_tree(call, a, exponents)
             : factor_by_panels(call, a, options, exponents);
}

AnyArray orthonormal_basis(const char* call, const AnyArray& a, const FactorOptions& options) {
  AnyArray q = new_matrix(call, a.element_type(), a.shape(), a.sharding());
  q_into(call, q, *Householder::of(call, a, options), {});
  return q;
}

Sharding sharding_of_square(const AnyArray& a) {
  const Index order = std::min(a.shape()[0], a.shape()[1]);
  const Index length = std::max(a.shape()[0], a.shape()[1]);
  return order <= length / a.mesh().size() ? replicated(a.mesh()) : cut_like(a, {order, order});
}

std::pair<AnyArray, AnyArray> qr(const AnyArray& a, bool wants_q, const FactorOptions& options) {
  const char* const call = wants_q ? "qr" : "qr_r";
  const ProfilingRegion region = begin_call(call, {&a}, to_string(options));
  expect_finite(call, a);
  const Index k = std::min(a.shape()[0], a.shape()[1]);
  const AnyArray r = new_matrix(call, a.element_type(), {k, a.shape()[1]}, sharding_of_r(a));
  std::optional<AnyArray> exponents = normalizing_exponents(unnamed(a), 1);
  if (norm(*exponents, Norm::infinity) <= safe_exponent(a.element_type()) / 4.0) exponents.reset();
  const std::unique_ptr<Householder> factors = Householder::of(call, unnamed(a), options, exponents);
  factors->r_into(r);
  const std::vector<Number> signs = inverse_phases(numbers_of(diagonal(r)));
  scale_lines(r, 0, signs);
  if (exponents) scale_into(r, r, {zero_exponents(r, 0), negated(*exponents)});
  if (!wants_q) return {AnyArray(), r};
  const Dims shape{a.shape()[0], k};
  const AnyArray q = new_matrix(call, a.element_type(), shape, cut_like(a, shape));
  q_into(call, q, *factors, signs);
  return {q.with_names({a.names()[0], k == a.shape()[1] ? a.names()[1] : ""}), r};
}

}  // namespace kshard::detail

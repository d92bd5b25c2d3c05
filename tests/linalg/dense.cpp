#include "core/numbers.hpp"
#include "core/strided.hpp"
#include "linalg/dense.hpp"

#include <kshard/linalg/detail/operands.hpp>

namespace kshard::test {

Dense Dense::of(Index m, Index n, const std::function<Complex(Index, Index)>& element) {
  Dense a(m, n);
  for_each_index(whole_of({m, n}), [&](const Dims& at) { a(at[0], at[1]) = element(at[0], at[1]); });
  return a;
}

Dense Dense::identity(Index n) {
  return of(n, n, [](Index i, Index j) { return i == j ? 1.0 : 0.0; });
}

bool operator==(const Dense& a, const Dense& b) { return a.rows == b.rows && a.values == b.values; }

Dense operator*(const Dense& a, const Dense& b) {
  return Dense::of(a.rows, b.columns, [&](Index i, Index j) {
    Complex sum = 0;
    for (Index k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
    return sum;
  });
}

Dense operator*(Complex factor, const Dense& a) {
  return Dense::of(a.rows, a.columns, [&](Index i, Index j) { return factor * a(i, j); });
}

Dense operator+(const Dense& a, const Dense& b) {
  return Dense::of(a.rows, a.columns, [&](Index i, Index j) { return a(i, j) + b(i, j); });
}

Dense operator-(const Dense& a, const Dense& b) { return a + -1.0 * b; }

Dense in_form(const Dense& a, Form form) {
  const bool flips = form == Form::transposed || form == Form::adjoint;
  return Dense::of(flips ? a.columns : a.rows, flips ? a.rows : a.columns, [&](Index i, Index j) {
    const Complex value = flips ? a(j, i) : a(i, j);
    return form == Form::conjugated || form == Form::adjoint ? std::conj(value) : value;
  });
}

Dense triangle_of(const Dense& a, Triangle triangle) {
  return Dense::of(a.rows, a.columns, [&](Index i, Index j) {
    return i == j || (j < i) == (triangle == Triangle::lower) ? a(i, j) : 0.0;
  });
}

Dense adjoint(const Dense& a) { return in_form(a, Form::adjoint); }

Dense diagonal_matrix(const std::vector<double>& values) {
  const auto n = static_cast<Index>(values.size());
  return Dense::of(n, n, [&](Index i, Index j) { return i == j ? values[static_cast<std::size_t>(i)] : 0.0; });
}

Dense times_two_to(int exponent, const Dense& a) {
  return Dense::of(a.rows, a.columns, [&](Index i, Index j) {
    return Complex(std::ldexp(a(i, j).real(), exponent), std::ldexp(a(i, j).imag(), exponent));
  });
}

double one_norm(const Dense& a) {
  double largest = 0;
  for (Index j = 0; j < a.columns; ++j) {
    double sum = 0;
    for (Index i = 0; i < a.rows; ++i) sum += std::abs(a(i, j));
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

double Trial::epsilon() const { return detail::epsilon_of(type_); }

Complex Trial::whole_number() { return {1.0 * dice_.number(-4, 4), is_complex() ? dice_.number(-4, 4) : 0.0}; }

Dense Trial::whole_numbers(Index m, Index n) {
  return Dense::of(m, n, [&](Index, Index) { return whole_number(); });
}

Dense Trial::uniform(Index m, Index n) {
  const auto draw = [&] { return dice_.number(-1000000, 1000000) / 1e6; };
  return rounded(Dense::of(m, n, [&](Index, Index) { return Complex{draw(), is_complex() ? draw() : 0}; }));
}

/// The first columns of a product of a few reflections.
Dense Trial::orthonormal(Index m, Index n) {
  Dense q = Dense::of(m, n, [](Index i, Index j) { return i == j ? 1.0 : 0.0; });
  for (int reflection = 0; reflection < 4 && m > 0; ++reflection) {
    const Dense v = uniform(m, 1);
    const Dense row = in_form(v, Form::adjoint);
    q = q - 2.0 / (row * v)(0, 0) * (v * (row * q));
  }
  return q;
}

namespace {

std::vector<double> falling(Index n, double condition) {
  const double ratio = std::pow(condition, -1.0 / static_cast<double>(std::max<Index>(n - 1, 1)));
  std::vector<double> values(static_cast<std::size_t>(n));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::pow(ratio, static_cast<double>(i));
  return values;
}

}  // namespace

std::vector<double> spectrum(int kind, Index count, double epsilon) {
  std::vector<double> values = falling(count, 1 / epsilon);
  for (Index i = 0; i < count; ++i) {
    const double even = 1 - static_cast<double>(i) / static_cast<double>(count);
    double& value = values[static_cast<std::size_t>(i)];
    const double kinds[spectrum_kinds] = {even,
                                          value,
                                          i == 0 ? 1 : epsilon,
                                          i + 1 < count ? 1 : epsilon,
                                          1 - static_cast<double>(i) * epsilon,
                                          std::ceil(3 * even) / 3,
                                          even > 0.5 ? even : 0,
                                          0};
    value = kinds[kind];
  }
  return values;
}

Dense Trial::with_singular_values(Index m, Index n, const std::vector<double>& values) {
  const Dense left = orthonormal(m, std::min(m, n));
  return rounded(left * diagonal_matrix(values) * adjoint(orthonormal(n, std::min(m, n))));
}

Dense Trial::with_eigenvalues(const std::vector<double>& values) {
  const Dense q = orthonormal(static_cast<Index>(values.size()), static_cast<Index>(values.size()));
  const Dense a = q * diagonal_matrix(values) * adjoint(q);
  return rounded(0.5 * (a + adjoint(a)));
}

Dense Trial::conditioned(Index m, Index n, double condition) {
  return with_singular_values(m, n, falling(std::min(m, n), condition));
}

Dense Trial::positive_definite(Index n, double condition) { return with_eigenvalues(falling(n, condition)); }

Dense Trial::rounded(Dense a) const {
  detail::with_number(type_, [&](auto zero) {
    for (Complex& value : a.values) value = as_complex(detail::narrow<decltype(zero)>(value));
  });
  return a;
}

Sharding Trial::sharding(const Dims& shape) {
  const Mesh mesh = dice_.one_of(meshes_);
  return {mesh, dice_.partition(mesh.grid(), shape)};
}

AnyArray Trial::spread(const Dense& a, int rank) {
  const Sharding cut = sharding(rank == 1 ? Dims{a.rows} : Dims{a.rows, a.columns});
  return spread(a, cut, dice_.widths(rank, dice_.number(0, 1)));
}

AnyArray Trial::spread(const Dense& a, const Sharding& sharding, const Dims& ghosts) const {
  const Dims shape = ghosts.rank() == 1 ? Dims{a.rows} : Dims{a.rows, a.columns};
  const Ghosts widths = Ghosts::low_high(ghosts, ghosts[0]);
  AnyArray array = detail::allocate("spread", type_, shape, sharding, widths, detail::Zeroed::nothing);
  detail::with_number(type_, [&](auto zero) {
    std::vector<decltype(zero)> cells;
    for_each_index(grown(array.box(), widths), [&](const Dims& at) {
      detail::Number value(std::nan(""), 0);
      if (holds(array.box(), at)) value = a(at[0], at.rank() == 1 ? 0 : at[1]);
      cells.push_back(detail::narrow<decltype(zero)>(value));
    });
    const detail::Strided& storage = array.state().storage;
    detail::copy(detail::queue_of(array), storage,
                 detail::dense(cells.data(), detail::Space::host, type_, storage.extents));
  });
  return array;
}

testing::AssertionResult Trial::is_negligible(const Dense& residual, double scale) const {
  const double size = one_norm(residual);
  if (size <= 30 * epsilon() * scale) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the scaled residual is " << size / (epsilon() * scale);
}

testing::AssertionResult Trial::is_orthonormal(const Dense& q) const {
  return is_negligible(adjoint(q) * q - Dense::identity(q.columns), std::sqrt(q.rows));
}

testing::AssertionResult Trial::solves(const Dense& a, const Dense& x, const Dense& b) const {
  return is_negligible(a * x - b, one_norm(a) * one_norm(x));
}

Dense collect(const AnyArray& array) {
  Dense a(array.shape()[0], array.rank() == 1 ? 1 : array.shape()[1]);
  detail::with_number(array.element_type(), [&](auto zero) {
    using T = decltype(zero);
    const std::vector<T> values = array.rank() == 1 ? values_of(Array<T, 1>(array)) : values_of(Array<T, 2>(array));
    std::transform(values.begin(), values.end(), a.values.begin(), as_complex<T>);
  });
  return a;
}

std::vector<double> collect_reals(const AnyArray& vector, int exponent) {
  std::vector<double> values;
  for (const Complex& value : collect(vector).values) values.push_back(std::ldexp(value.real(), exponent));
  return values;
}

void for_erased_trials(Dice& dice, int rounds, const std::function<void(Trial&)>& f) {
  const auto erased = [&](auto /*zero*/, Trial& trial) { f(trial); };
  if (KSHARD_PROTECT_MEMORY != 0) return for_solver_trials(dice, 1, erased);  // its launches are slow, and a GPU's
  for_solver_trials(dice, rounds, erased);
  SCOPED_TRACE("as on a GPU");
  const ScopedGpu tuning;
  for_trials(dice, 1, erased);
}

Form any_form(Dice& dice) { return static_cast<Form>(dice.number(0, 3)); }

FactorOptions any_layout(Dice& dice) {
  std::vector<int> divisors;
  for (int rows = 1; rows <= world_size(); ++rows) {
    if (world_size() % rows == 0) divisors.push_back(rows);
  }
  return {dice.one_of<Index>({1, 2, 3, 5, 8}), dice.one_of(divisors)};
}

Index any_order(Dice& dice, Index block) {
  if (dice.one_in(3)) return dice.one_of<Index>({0, 1, 2, 7, 13, 23});
  return block * dice.number(1, 5) + dice.number(-1, 1);
}

Index failing_pivot(const std::function<void()>& f) {
  try {
    f();
  } catch (const PivotError& error) {
    EXPECT_NE(std::string(error.what()).find("pivot " + std::to_string(error.pivot())), std::string::npos);
    return error.pivot();
  }
  return -1;
}

}  // namespace kshard::test

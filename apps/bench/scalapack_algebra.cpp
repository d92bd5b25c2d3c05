#include "bench/layouts.hpp"
#include "bench/scalapack.hpp"
#include "bench/scalapack_algebra.hpp"

namespace kshard::bench {
namespace {

using Matrix = Array<double, 2>;

constexpr int first = 1;
constexpr int query = -1;

std::vector<Index> usual_blocks() { return {64, 128, 256, 384}; }

/// A matrix with its descriptor. Its mesh numbers the ranks as the world does.
template <class T>
struct Described : BlockCyclic<T> {
  Described(const Array<T, 2>& a, const FactorOptions& layout, int context)
      : BlockCyclic<T>(a, layout), described(this->descriptor(context)) {}

  Descriptor described;
};

/// `prepare` is given a layout and its BLACS context.
std::vector<Setting> in_each_layout(const std::string& routine, const Mesh& mesh, const std::vector<Index>& blocks,
                                    const std::function<Runner(const FactorOptions&, int)>& prepare) {
  std::vector<Setting> settings;
  for (const FactorOptions& layout : all_layouts(mesh, blocks)) {
    const auto in_context = [=] {
      int context = 0;
      Cblacs_get(-1, 0, &context);
      Cblacs_gridinit(&context, "R", layout.grid_rows, mesh.size() / layout.grid_rows);
      return prepare(layout, context);
    };
    settings.push_back({name_in(layout, mesh, routine), in_context});
  }
  return settings;
}

/// Calls a routine first to ask for its workspace, which it keeps, and then for good.
class Workspace {
 public:
  void run(const std::function<void(double*, const int*)>& routine) const {
    double wanted = 0;
    routine(&wanted, &query);
    values_->resize(std::max(values_->size(), static_cast<std::size_t>(wanted)));
    const auto size = static_cast<int>(values_->size());
    routine(values_->data(), &size);
  }

 private:
  std::shared_ptr<std::vector<double>> values_ = std::make_shared<std::vector<double>>();
};

int rows_of(const Matrix& a) { return static_cast<int>(a.shape()[0]); }

/// The eigensolver goes wrong where a rank has no block.
Index block_for(const Matrix& a, Index widest) { return std::clamp<Index>(a.shape()[0] / a.mesh().size(), 1, widest); }

double log_of_diagonal(const BlockCyclic<double>& a) { return sum(log(abs(diagonal(a.to_array())))); }

template <class T>
std::vector<Setting> products(const Array<T, 2>& left, const Array<T, 2>& right, bool transposes) {
  const auto m = static_cast<int>(left.shape()[transposes ? 1 : 0]);
  const auto n = static_cast<int>(right.shape()[1]);
  const auto k = static_cast<int>(right.shape()[0]);
  const auto prepare = [=](const FactorOptions& layout, int context) -> Runner {
    const Described<T> a(left, layout, context);
    const Described<T> b(right, layout, context);
    const Described<T> c(zeros<T, 2>({m, n}, left.sharding()), layout, context);
    const auto multiply = [=] {
      const T one = 1;
      const T zero = 0;
      (std::is_same_v<T, float> ? psgemm_ : pdgemm_)(
          transposes ? "T" : "N", "N", &m, &n, &k, &one, a.data(), &first, &first, a.described.data(), b.data(), &first,
          &first, b.described.data(), &zero, c.data(), &first, &first, c.described.data());
    };
    return {[] {}, multiply, [c] { return exact_sum(c.to_array()); }};
  };
  // The block size matters little to a product, and a trial of a large one takes a minute.
  return in_each_layout(std::is_same_v<T, float> ? "psgemm" : "pdgemm", left.mesh(),
                        n > 8192 ? std::vector<Index>{384} : usual_blocks(), prepare);
}

}  // namespace

std::vector<Setting> scalapack_products(const Array<float, 2>& a, const Array<float, 2>& b, bool transposes_a) {
  return products(a, b, transposes_a);
}

std::vector<Setting> scalapack_products(const Matrix& a, const Matrix& b, bool transposes_a) {
  return products(a, b, transposes_a);
}

std::vector<Setting> scalapack_lu(const Matrix& matrix) {
  return in_each_layout("pdgetrf", matrix.mesh(), usual_blocks(),
                        [=](const FactorOptions& layout, int context) -> Runner {
                          const Described<double> a(matrix, layout, context);
                          const auto factor = [=, n = rows_of(matrix)] {
                            int info = 0;
                            std::vector<int> pivots(static_cast<std::size_t>(n + layout.block));
                            pdgetrf_(&n, &n, a.data(), &first, &first, a.described.data(), pivots.data(), &info);
                          };
                          return {[=] { a.assign(matrix); }, factor, [=] { return log_of_diagonal(a); }};
                        });
}

std::vector<Setting> scalapack_cholesky(const Matrix& matrix) {
  std::vector<Setting> settings;
  for (const char* triangle : {"L", "U"}) {
    const auto prepare = [=](const FactorOptions& layout, int context) -> Runner {
      const Described<double> a(matrix, layout, context);
      const auto factor = [=, n = rows_of(matrix)] {
        int info = 0;
        pdpotrf_(triangle, &n, a.data(), &first, &first, a.described.data(), &info, 1);
      };
      return {[=] { a.assign(matrix); }, factor, [=] { return 2 * log_of_diagonal(a); }};
    };
    const auto more = in_each_layout(fmt::format("pdpotrf {}", triangle), matrix.mesh(), usual_blocks(), prepare);
    settings.insert(settings.end(), more.begin(), more.end());
  }
  return settings;
}

std::vector<Setting> scalapack_qr(const Matrix& matrix, bool wants_q) {
  const auto prepare = [=](const FactorOptions& layout, int context) -> Runner {
    const Described<double> a(matrix, layout, context);
    const auto factor = [=, n = rows_of(matrix), work = Workspace()] {
      int info = 0;
      std::vector<double> tau(static_cast<std::size_t>(n));
      work.run([&](double* values, const int* size) {
        pdgeqrf_(&n, &n, a.data(), &first, &first, a.described.data(), tau.data(), values, size, &info);
      });
      if (!wants_q) return;
      work.run([&](double* values, const int* size) {
        pdorgqr_(&n, &n, &n, a.data(), &first, &first, a.described.data(), tau.data(), values, size, &info);
      });
    };
    return {[=] { a.assign(matrix); }, factor, [=] { return wants_q ? sum(abs(a.to_array())) : log_of_diagonal(a); }};
  };
  return in_each_layout(wants_q ? "pdorgqr too" : "pdgeqrf", matrix.mesh(), {32, 64, 128}, prepare);
}

std::vector<Setting> scalapack_eigh(const Matrix& matrix) {
  return in_each_layout("pdsyevd", matrix.mesh(), {block_for(matrix, 32), block_for(matrix, 64)},
                        [=](const FactorOptions& layout, int context) -> Runner {
                          const int n = rows_of(matrix);
                          const Described<double> a(matrix, layout, context);
                          const Described<double> v(matrix, layout, context);
                          const auto w = std::make_shared<std::vector<double>>(n);
                          const auto solve = [=, work = Workspace()] {
                            int info = 0;
                            const int count = 7 * n + 8 * matrix.mesh().size() + 2;
                            std::vector<int> integers(static_cast<std::size_t>(count));
                            work.run([&](double* values, const int* size) {
                              pdsyevd_("V", "L", &n, a.data(), &first, &first, a.described.data(), w->data(), v.data(),
                                       &first, &first, v.described.data(), values, size, integers.data(), &count, &info,
                                       1, 1);
                              // Its answer leaves out what the last step needs where the blocks are wide.
                              if (*size == query)
                                *values += 4.0 * static_cast<double>(layout.block * (n + layout.block));
                            });
                          };
                          return {[=] { a.assign(matrix); }, solve, [=] { return sum_of_magnitudes(*w); }};
                        });
}

std::vector<Setting> scalapack_svd(const Matrix& matrix) {
  return in_each_layout("pdgesvd", matrix.mesh(), {block_for(matrix, 32)},
                        [=](const FactorOptions& layout, int context) -> Runner {
                          const int n = rows_of(matrix);
                          const Described<double> a(matrix, layout, context);
                          const Described<double> u(matrix, layout, context);
                          const Described<double> vt(matrix, layout, context);
                          const auto s = std::make_shared<std::vector<double>>(n);
                          const auto solve = [=, work = Workspace()] {
                            int info = 0;
                            work.run([&](double* values, const int* size) {
                              pdgesvd_("V", "V", &n, &n, a.data(), &first, &first, a.described.data(), s->data(),
                                       u.data(), &first, &first, u.described.data(), vt.data(), &first, &first,
                                       vt.described.data(), values, size, &info, 1, 1);
                            });
                          };
                          return {[=] { a.assign(matrix); }, solve, [=] { return sum_of_magnitudes(*s); }};
                        });
}

}  // namespace kshard::bench

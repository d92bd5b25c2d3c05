#include "bench/benchmark.hpp"
#include "common/together.hpp"

namespace kshard::bench {
namespace {

/// An open file with a series of some length.
class Series {
 public:
  Series(const Options& options, const Array<double, 3>& field, Index steps)
      : scratch_(field.mesh(), options.scratch_folder()),
        description_(scratch_.path() + ".xdmf"),
        file_(field.mesh(), scratch_.path(), io::Access::update),
        field_(field),
        steps_(steps) {
    file_.transaction([&] {
      for (Index step = 0; step < steps; ++step) append();
    });
  }
  Series(const Series&) = delete;
  Series& operator=(const Series&) = delete;
  ~Series() {
    if (field_.mesh().rank() == 0) std::remove(description_.c_str());
  }

  void enter(Benchmark& benchmark, Role role) {
    const auto shorten = [this] { file_.keep_steps("a", steps_); };
    const auto lengthen = [this, shorten] {
      shorten();
      append();
    };
    const auto describe = [this] { io::write_xdmf(file_, {"a"}); };
    const auto describe_and_lengthen = [this, shorten, describe] {
      shorten();
      describe();
      append();
    };
    const auto steps_past = [this](Index more) {
      return [this, more] { return static_cast<double>(file_.info("a").shape[0] - steps_ - more); };
    };
    benchmark.enter(fmt::format("append at {}", steps_), role, Runner{shorten, [this] { append(); }, steps_past(1)});
    benchmark.enter(fmt::format("keep_steps at {}", steps_), role, Runner{lengthen, shorten, steps_past(0)});
    benchmark.enter(fmt::format("write_xdmf at {}", steps_), role,
                    Runner{describe_and_lengthen, describe, steps_past(1)});
  }

 private:
  void append() { file_.append("a", field_); }

  app::ScratchFile scratch_;
  std::string description_;
  io::File file_;
  Array<double, 3> field_;
  Index steps_;
};

}  // namespace

Outcome append_case(const Options& options, Index n) {
  const auto field = random::normal<double, 3>(random::key(0), {8, 8, 8}, partitioned(Mesh::xy(MPI_COMM_WORLD)));
  Series many(options, field, n);
  Series few(options, field, std::max<Index>(n / 100, 1));
  Benchmark benchmark(options, "one more step of f64 8^3, in a long series and a short one");
  many.enter(benchmark, Role::kshard);
  few.enter(benchmark, Role::limit);
  return {benchmark.work(), benchmark.run()};
}

}  // namespace kshard::bench

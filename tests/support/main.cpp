#include "support/ranks.hpp"

namespace {

/// What ranks other than 0 print: their failures alone.
class FailurePrinter : public testing::EmptyTestEventListener {
 public:
  void OnTestStart(const testing::TestInfo& test) override {
    test_ = std::string(test.test_suite_name()) + "." + test.name();
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::ostringstream text;
    text << "[rank " << kshard::test::world_rank() << "] " << test_ << " at "
         << (result.file_name() != nullptr ? result.file_name() : "?") << ':' << result.line_number() << '\n'
         << result.message() << '\n';
    std::cerr << text.str();
  }

  std::string test_;
};

int run_tests(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (kshard::test::world_rank() != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  int code = RUN_ALL_TESTS();
  MPI_Allreduce(MPI_IN_PLACE, &code, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return code;
}

}  // namespace

int main(int argc, char** argv) { return kshard::run(argc, argv, run_tests); }

#pragma once

#include "core/fail.hpp"
#include "support/ranks.hpp"

#include <filesystem>
#include <fstream>
#include <set>

namespace kshard::test {

namespace fs = std::filesystem;

inline std::string data_file(const std::string& name) { return data_folder() + "/" + name; }

inline io::SaveOptions replacing(io::SaveOptions options = {}) {
  options.replace = true;
  return options;
}

inline testing::AssertionResult fails_as(ErrorCode code, detail::FunctionRef<void()> f,
                                         const std::vector<std::string>& parts) {
  const std::optional<Error> error = detail::failure_of(f);
  if (!error) return testing::AssertionFailure() << "nothing was thrown";
  if (error->code() != code) return testing::AssertionFailure() << to_string(error->code()) << ": " << error->what();
  return fails_with([&] { throw Error(*error); }, parts);
}

/// As `EXPECT_ERROR`, with that `ErrorCode`.
#define EXPECT_IO_ERROR(code, statement, ...) \
  EXPECT_TRUE(kshard::test::fails_as(kshard::ErrorCode::code, [&] { statement; }, {__VA_ARGS__}))

/// Gives each test an empty folder.
class Files : public testing::Test {
 protected:
  void SetUp() override {
    on_rank_0([&] {
      fs::remove_all(folder_);
      fs::create_directory(folder_);
    });
  }

  void TearDown() override {
    on_rank_0([&] { fs::remove_all(folder_); });
  }

  static void on_rank_0(const std::function<void()>& f) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) f();
    MPI_Barrier(MPI_COMM_WORLD);
  }

  std::string path(const std::string& name = "file.h5") const { return folder_ / name; }

  void expect_only(const std::set<std::string>& names) const {
    on_rank_0([&] {
      std::set<std::string> found;
      for (const auto& entry : fs::directory_iterator(folder_)) found.insert(entry.path().filename());
      EXPECT_EQ(found, names);
    });
  }

  static std::string bytes_of(const std::string& file) {
    std::ostringstream bytes;
    bytes << std::ifstream(file, std::ios::binary).rdbuf();
    return bytes.str();
  }

  template <class T, int Rank>
  Array<T, Rank> load(const std::string& name) const {
    return io::load<T, Rank>(path(), name, partitioned(line()));
  }

 private:
  /// Programs and numbers of ranks run side by side under `ctest -j`.
  static fs::path folder_of_this_test() {
    const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
    return std::string(test.test_suite_name()) + "." + test.name() + " on " + std::to_string(world_size()) + " ranks";
  }

  fs::path folder_ = folder_of_this_test();
};

}  // namespace kshard::test

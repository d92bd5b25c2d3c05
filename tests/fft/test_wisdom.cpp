#include "fft/reference.hpp"

#include <fftw3.h>

#include <fstream>

namespace kshard::test {
namespace {

/// A file of the test's own, which holds `text`.
std::string file_with(const std::string& text) {
  std::string path = "wisdom." + std::to_string(world_size()) + ".txt";
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 0) std::ofstream(path, std::ios::binary) << text;
  MPI_Barrier(MPI_COMM_WORLD);
  return path;
}

std::string text_of(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

/// Each rank gets a batch of its own size, and so has wisdom that no other has.
template <class T>
void plan_rows() {
  std::vector<Index> cuts{0};
  for (int rank = 0; rank < world_size(); ++rank) cuts.push_back(cuts.back() + rank + 1);
  const fft::RealPlan<T, 2> plan({cuts.back(), 24}, partitioned(line()).with_cuts(0, cuts), {}, {{1}});
}

std::ptrdiff_t entries_known() {
  std::string text;
  const auto append = [](char c, void* out) { static_cast<std::string*>(out)->push_back(c); };
  fftw_export_wisdom(append, &text);
  fftwf_export_wisdom(append, &text);
  return std::count(text.begin(), text.end(), '\n');
}

void forget() {
  fftw_forget_wisdom();
  fftwf_forget_wisdom();
}

}  // namespace

TEST(Wisdom, SparesEveryRankItsMeasuringEvenAfterAnEditorSavedIt) {
  forget();
  plan_rows<float>();
  plan_rows<double>();
  const std::string path = file_with("");
  fft::save_wisdom(line(), path);
  std::string edited = "\xEF\xBB\xBF";
  for (const char c : text_of(path)) edited += c == '\n' ? std::string("\r\n") : std::string(1, c);

  for (const std::string& text : {text_of(path), edited + "\r\n"}) {
    forget();
    const std::ptrdiff_t none_known = entries_known();
    EXPECT_TRUE(fft::load_wisdom(line(), file_with(text)));
    const std::ptrdiff_t loaded = entries_known();
    plan_rows<float>();
    plan_rows<double>();
    EXPECT_GT(loaded, none_known);
    EXPECT_EQ(entries_known(), loaded);
  }
}

TEST(Wisdom, IsNotRequiredAndNeverReplacesAnotherFile) {
  EXPECT_FALSE(fft::load_wisdom(line(), "no-such-wisdom"));
  EXPECT_FALSE(fft::load_wisdom(line(), file_with("(fftw-2.0 fftw_wisdom #x0 #x0 #x0 #x0\n)\n")));
  EXPECT_ERROR(fft::load_wisdom(line(), file_with("(fftw-3.3.10 fftw_wisdom\n (a")), "cut short");
  EXPECT_ERROR(fft::load_wisdom(line(), "."), "a folder");
  const std::string notes = file_with("my notes");
  EXPECT_ERROR(fft::load_wisdom(line(), notes), "load_wisdom", "not a file of FFTW's wisdom");
  EXPECT_ERROR(fft::save_wisdom(line(), notes), "save_wisdom", "not a file of FFTW's wisdom");
  EXPECT_EQ(code_of([&] { fft::load_wisdom(line(), notes); }), ErrorCode::damaged_file);
  EXPECT_EQ(text_of(notes), "my notes");
  EXPECT_ERROR(fft::save_wisdom(line(), "no/wisdom"), "No such file");
}

}  // namespace kshard::test

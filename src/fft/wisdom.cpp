#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "platform/replacement.hpp"
#include "vendor/fft/kernel.hpp"

#include <kshard/fft/wisdom.hpp>

#include <fstream>

namespace kshard::fft {
namespace {

using detail::fail;

constexpr std::uintmax_t max_wisdom_bytes = std::uintmax_t{64} << 20U;

/// The texts that FFTW wrote, each of which is one list in parentheses. Throws if there is anything else.
std::vector<std::string> records_in(std::string_view text, const std::string& path) {
  constexpr std::string_view blank = " \t\r\n";
  if (text.substr(0, 3) == "\xEF\xBB\xBF") text.remove_prefix(3);
  std::vector<std::string> records;
  for (std::size_t begin = text.find_first_not_of(blank); begin != std::string_view::npos;) {
    if (text.substr(begin, 6) != "(fftw-") fail(ErrorCode::damaged_file, "'{}' is not a file of FFTW's wisdom", path);
    std::size_t end = begin + 1;
    for (int depth = 1; depth > 0; ++end) {
      end = text.find_first_of("()", end);
      if (end == std::string_view::npos)
        fail(ErrorCode::damaged_file, "the wisdom in '{}' is cut short; delete the file", path);
      depth += text[end] == '(' ? 1 : -1;
    }
    records.emplace_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(blank, end);
  }
  return records;
}

/// The file, which is checked to be wisdom; or nothing, where there is none.
std::string read_wisdom(const std::string& path) {
  if (detail::is_vacant(path)) return {};
  detail::expect_access(path, false);
  if (std::filesystem::file_size(path) > max_wisdom_bytes)
    fail(ErrorCode::unsupported, "'{}' is over 64 MiB, too large for wisdom", path);
  std::ifstream in(path, std::ios::binary);
  std::string text(std::istreambuf_iterator<char>(in), {});
  records_in(text, path);
  return text;
}

bool import_all(const std::string& text) {
  const std::vector<std::string> records = records_in(text, "");
  return std::count_if(records.begin(), records.end(), detail::fourier::import_wisdom) > 0;
}

}  // namespace

bool load_wisdom(const Mesh& mesh, const std::string& path) {
  const detail::ProfilingRegion region("fft::load_wisdom");
  const detail::Network& network = detail::network_of(mesh);
  network.enter("fft::load_wisdom");
  std::string text;
  network.all().agree_with(0, "fft::load_wisdom", [&] { text = read_wisdom(path); });
  return network.all().all(import_all(network.all().broadcast(text, 0)));
}

void save_wisdom(const Mesh& mesh, const std::string& path) {
  const detail::ProfilingRegion region("fft::save_wisdom");
  const detail::Network& network = detail::network_of(mesh);
  network.enter("fft::save_wisdom");
  // Most ranks know the same, so the texts stay short.
  network.all().merge_at_rank_0([](const std::string& text) { import_all(text); },
                                [] { return detail::fourier::export_wisdom(); });
  network.all().agree_with(0, "fft::save_wisdom", [&] {
    read_wisdom(path);
    const std::string text = detail::fourier::export_wisdom();
    if (text.empty()) return;
    detail::Replacement replacement(path);
    replacement.file().write(0, text);
    replacement.commit();
  });
}

}  // namespace kshard::fft

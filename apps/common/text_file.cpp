#include "common/text_file.hpp"

#include <kshard/core/error.hpp>

#include <fmt/format.h>
#include <iconv.h>

#include <cerrno>
#include <cstring>
#include <fstream>

namespace kshard::app {
namespace {

std::string read_bytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (char block[1 << 16]; file.read(block, sizeof block).gcount() > 0;) {
    bytes.append(block, static_cast<std::size_t>(file.gcount()));
    if (bytes.size() > 64 << 20) throw Error(path + " is larger than 64 MiB");
  }
  if (!file.eof()) throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  return bytes;
}

std::string from_utf16(std::string bytes, const std::string& path) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t decoder = iconv_open("UTF-8", "UTF-16");
  iconv(decoder, &in, &unread, &out, &room);
  iconv_close(decoder);
  if (unread > 0) throw Error(fmt::format("{} is not valid UTF-16 at byte {}", path, bytes.size() - unread));
  return {text.data(), out};
}

}  // namespace

std::string read_text(const std::string& path) {
  std::string text = read_bytes(path);
  if (text.rfind("\xFF\xFE", 0) == 0 || text.rfind("\xFE\xFF", 0) == 0) text = from_utf16(text, path);
  if (text.find('\0') < text.size()) throw Error(path + " is not text: it has zero bytes; save it as CSV, in UTF-8");
  std::string lines;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') lines += text[i] == '\r' ? '\n' : text[i];
  }
  return lines;
}

}  // namespace kshard::app

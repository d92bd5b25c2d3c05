#include "common/picture.hpp"

#include <kshard/core/error.hpp>

#include <fmt/format.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

namespace kshard::app {
namespace {

using Colour = std::array<png_byte, 3>;

constexpr Colour white{255, 255, 255};
constexpr Colour grey{128, 128, 128};
constexpr Colour black{0, 0, 0};

/// From dark purple through teal to yellow, with rising lightness.
Colour colour_at(double fraction) {
  constexpr Colour stops[] = {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}};
  const double place = std::clamp(fraction, 0.0, 1.0) * 4;
  const int below = std::min(static_cast<int>(place), 3);
  Colour colour{};
  for (std::size_t c = 0; c < colour.size(); ++c) {
    colour[c] =
        static_cast<png_byte>(std::lround(stops[below][c] + (place - below) * (stops[below + 1][c] - stops[below][c])));
  }
  return colour;
}

class Canvas {
 public:
  static constexpr Index dot = 2;
  static constexpr Index letter_width = 4 * dot;
  static constexpr Index letter_height = 5 * dot;

  Canvas(Index height, Index width) : width_(width), pixels_(static_cast<std::size_t>(height * width), white) {}

  void fill(Index top, Index left, Index height, Index width, const Colour& colour) {
    for (Index row = top; row < top + height; ++row) std::fill_n(pixels_.begin() + row * width_ + left, width, colour);
  }

  /// Each octal digit of a glyph is one row of three dots.
  void print_number(Index top, Index left, const std::string& text) {
    constexpr std::string_view letters = "0123456789.-+e";
    constexpr int glyphs[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757,
                              071122, 075757, 075717, 000002, 000700, 002720, 025743};
    for (const char letter : text) {
      for (Index bit = 0; bit < 15; ++bit) {
        if ((glyphs[letters.find(letter)] >> (14 - bit) & 1) != 0)
          fill(top + bit / 3 * dot, left + bit % 3 * dot, dot, dot, black);
      }
      left += letter_width;
    }
  }

  void write(const std::string& path) const {
    png_byte start[8] = {};
    std::ifstream old(path, std::ios::binary);
    const auto found = static_cast<std::size_t>(old.read(reinterpret_cast<char*>(start), sizeof start).gcount());
    if (found > 0 && png_sig_cmp(start, 0, found) != 0) {
      throw Error(fmt::format("'{}' is not a picture, and would be lost; choose another name, or remove it", path));
    }
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.format = PNG_FORMAT_RGB;
    image.width = static_cast<png_uint_32>(width_);
    image.height = static_cast<png_uint_32>(pixels_.size()) / image.width;
    if (png_image_write_to_file(&image, path.c_str(), 0, pixels_.data(), 0, nullptr) == 0) {
      throw Error(fmt::format("cannot write to '{}': {}", path, image.message));
    }
  }

 private:
  Index width_;
  std::vector<Colour> pixels_;
};

}  // namespace

void write_png(const std::string& path, const Plane& plane, bool is_logarithmic) {
  // Halved, so that the distance between two values cannot overflow.
  const auto scaled = [&](double value) { return (is_logarithmic ? std::log10(value) : value) / 2; };
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : plane.values) {
    if (!std::isfinite(scaled(value))) continue;
    low = std::min(low, scaled(value));
    high = std::max(high, scaled(value));
  }
  if (low > high) throw Error(is_logarithmic ? "no value is positive, as --log needs" : "no value is finite");

  constexpr Index margin = 12;
  constexpr Index bar_width = 20;
  const Index zoom = std::max<Index>(512 / std::max(plane.rows, plane.columns), 1);
  const Index height = std::max<Index>(plane.rows * zoom, 128);
  const Index bar = 2 * margin + plane.columns * zoom;
  Canvas canvas(height + 2 * margin, bar + bar_width + margin + 11 * Canvas::letter_width);
  for (Index i = 0; i < plane.rows * plane.columns; ++i) {
    const double value = scaled(plane.values[static_cast<std::size_t>(i)]);
    const double fraction = high > low ? (value - low) / (high - low) : 0.5;
    canvas.fill(margin + i / plane.columns * zoom, margin + i % plane.columns * zoom, zoom, zoom,
                std::isfinite(value) ? colour_at(fraction) : grey);
  }
  for (Index row = 0; row < height; ++row) {
    canvas.fill(margin + row, bar, 1, bar_width,
                colour_at(1 - static_cast<double>(row) / static_cast<double>(height - 1)));
  }
  for (const double fraction : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    const Index row = margin + std::lround((1 - fraction) * static_cast<double>(height - 1));
    const double value = 2 * std::clamp(low + fraction * (high - low), low, high);
    canvas.fill(row, bar + bar_width, 1, 4, black);
    canvas.print_number(row - Canvas::letter_height / 2, bar + bar_width + 8,
                        fmt::format("{:.4g}", is_logarithmic ? std::min(std::pow(10, value), 1.797e308) : value));
  }
  canvas.write(path);
}

}  // namespace kshard::app

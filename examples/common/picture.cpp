#include "picture.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace examples {
namespace {

constexpr float kBackgroundDepth = 1e9f;

}  // namespace

void save_png(const std::string& path, int width, int height, const std::vector<std::uint8_t>& rgb,
              Compression compression) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(height),
                  .format = PNG_FORMAT_RGB,
                  .flags = compression == Compression::fast ? PNG_IMAGE_FLAG_FAST : 0U};
  if (png_image_write_to_file(&image, path.c_str(), 0, rgb.data(), 0, nullptr) == 0) {
    throw std::runtime_error("cannot write " + path + ": " + image.message);
  }
}

Picture::Picture(int width, int height, Colour background)
    : width_(width),
      height_(height),
      rgb_(std::size_t{3} * width * height),
      depths_(rgb_.size() / 3, std::numeric_limits<float>::infinity()) {
  rectangle({0, 0, kBackgroundDepth}, {width, height, 0}, background);
}

void Picture::disc(Point centre, float radius, Colour colour) {
  const int reach = static_cast<int>(radius);
  for (int down = -reach; down <= reach; ++down) {
    for (int right = -reach; right <= reach; ++right) {
      const Point offset(right, down, 0);
      if (norm(offset) <= radius) plot(centre + offset, colour);
    }
  }
}

void Picture::line(Point from, Point to, Colour colour) {
  const Point span = to - from;
  const int steps = static_cast<int>(std::max(std::abs(span[0]), std::abs(span[1]))) + 1;
  for (int i = 0; i <= steps; ++i) plot(from + span * i / steps, colour);
}

void Picture::rectangle(Point top_left, Point bottom_right, Colour colour) {
  const auto first = floor(top_left).cast<int>();
  const auto end = floor(bottom_right).cast<int>();
  for (int row = first[1]; row < end[1]; ++row) {
    for (int column = first[0]; column < end[0]; ++column) plot({column, row, top_left[2]}, colour);
  }
}

void Picture::save(const std::string& path) const {
  save_png(path, width_, height_, rgb_, Compression::small);
}

void Picture::plot(Point point, Colour colour) {
  if (!(point[0] >= 0 && point[0] < width_ && point[1] >= 0 && point[1] < height_)) return;
  const auto pixel = static_cast<std::size_t>(point[1]) * width_ + static_cast<int>(point[0]);
  if (point[2] >= depths_[pixel]) return;
  depths_[pixel] = point[2];
  for (int i = 0; i < 3; ++i) {
    rgb_[3 * pixel + i] = static_cast<std::uint8_t>(std::clamp(colour[i], 0.0f, 255.0f));
  }
}

}  // namespace examples

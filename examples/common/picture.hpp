// PNG files, and simple drawing on the host.
#pragma once

#include <cstdint>
#include <kiln/kernel.hpp>
#include <string>
#include <vector>

namespace examples {

enum class Compression { fast, small };

/// `rgb` holds red, green and blue bytes, from the top row down.
void save_png(const std::string& path, int width, int height, const std::vector<std::uint8_t>& rgb,
              Compression compression);

/// A picture with a depth buffer, so the order of drawing does not matter.
class Picture {
 public:
  /// Pixels to the right, pixels down, and depth: the least is in front.
  using Point = kiln::Vec<float, 3>;
  /// Red, green and blue, from 0 to 255.
  using Colour = kiln::Vec<float, 3>;

  Picture(int width, int height, Colour background);

  void disc(Point centre, float radius, Colour colour);
  void line(Point from, Point to, Colour colour);
  /// At the depth of its first corner.
  void rectangle(Point top_left, Point bottom_right, Colour colour);

  void save(const std::string& path) const;

 private:
  void plot(Point point, Colour colour);

  int width_;
  int height_;
  std::vector<std::uint8_t> rgb_;
  std::vector<float> depths_;
};

}  // namespace examples

#include <kiln/shape.hpp>

#include "platform/fail.hpp"

namespace kiln {

Shape::Shape(std::span<const std::int64_t> values) {
  for (const std::int64_t value : values) push_back(value);
}

void Shape::push_back(std::int64_t value) {
  if (rank_ == kMaxRank) fail(ErrorCode::invalid_argument, "a shape has at most {} axes", kMaxRank);
  (*this)[rank_++] = value;
}

std::int64_t Shape::count() const {
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t extent : *this) {
    if (extent < 0)
      fail(ErrorCode::invalid_argument, "shape {} has a negative extent", to_string());
    // Zeros are set aside so that the strides of an empty shape cannot overflow either.
    empty |= extent == 0;
    if (extent != 0 && __builtin_mul_overflow(product, extent, &product)) {
      fail(ErrorCode::invalid_argument, "shape {} has more than 2^63 elements", to_string());
    }
  }
  return empty ? 0 : product;
}

std::string Shape::to_string() const {
  std::string text = "[";
  for (int axis = 0; axis < rank_; ++axis) {
    text += fmt::format("{}{}", axis == 0 ? "" : ", ", (*this)[axis]);
  }
  return text + "]";
}

}  // namespace kiln

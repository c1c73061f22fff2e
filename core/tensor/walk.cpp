#include "core/tensor/walk.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

namespace kiln::detail {

Walk::Walk(const Shape& shape, const Shape& to_strides, const Shape& from_strides,
           std::int64_t element_bytes)
    : run_bytes_(element_bytes) {
  // Sorted so that the destination is written in the order of its addresses.
  std::array<Axis, Shape::kMaxRank> sorted;
  std::size_t count = 0;
  for (int index = 0; index < shape.rank(); ++index) {
    if (shape[index] == 1) continue;
    const Axis axis{shape[index], to_strides[index] * element_bytes,
                    from_strides[index] * element_bytes};
    std::size_t place = count++;
    for (; place > 0 && std::abs(sorted[place - 1].to) < std::abs(axis.to); --place) {
      sorted[place] = sorted[place - 1];
    }
    sorted[place] = axis;
  }

  for (const Axis& axis : std::span(sorted).first(count)) {
    Axis* outer = rank_ == 0 ? nullptr : &axes_[rank_ - 1];
    if (outer != nullptr && outer->to == axis.to * axis.extent &&
        outer->from == axis.from * axis.extent) {
      *outer = {outer->extent * axis.extent, axis.to, axis.from};
    } else {
      axes_[rank_++] = axis;
    }
  }
  if (rank_ > 0 && axes_[rank_ - 1].to == element_bytes && axes_[rank_ - 1].from == element_bytes) {
    run_bytes_ *= axes_[--rank_].extent;
  }
}

std::int64_t Walk::word_bytes(std::uint64_t to_address, std::uint64_t from_address) const {
  std::uint64_t bits = 8U | to_address | from_address | static_cast<std::uint64_t>(run_bytes_);
  for (const Axis& axis : axes()) {
    bits |= static_cast<std::uint64_t>(axis.to) | static_cast<std::uint64_t>(axis.from);
  }
  return static_cast<std::int64_t>(bits & (~bits + 1));
}

void Walk::copy(std::byte* to, const std::byte* from) const {
  const auto copy_runs = [&](auto bytes) {
    for_each_offset(axes(), [&](std::int64_t to_offset, std::int64_t from_offset) {
      std::memmove(to + to_offset, from + from_offset, bytes);
    });
  };
  // A constant size turns the call into one move.
  if (run_bytes_ == 4) {
    copy_runs(std::integral_constant<std::size_t, 4>{});
  } else if (run_bytes_ == 8) {
    copy_runs(std::integral_constant<std::size_t, 8>{});
  } else {
    copy_runs(static_cast<std::size_t>(run_bytes_));
  }
}

}  // namespace kiln::detail

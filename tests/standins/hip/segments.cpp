#include "tests/standins/hip/segments.hpp"

#include <algorithm>
#include <string>

namespace standin::hip {
namespace {

void write(Segment& segment, ArgumentPlace place, std::uint64_t value) {
  std::memcpy(segment.bytes().data() + place.offset, &value, std::min(place.bytes, sizeof value));
}

unsigned dimensions(const Launch& launch) {
  unsigned count = 3;
  while (count > 1 && launch.grid[count - 1] == 1 && launch.block[count - 1] == 1) --count;
  return count;
}

}  // namespace

void write_arguments(Segment& segment, const KernelInfo& info, const Launch& launch) {
  segment.reset(info.segment_bytes);
  std::copy_n(launch.arguments.begin(), info.argument_bytes(), segment.bytes().begin());
  if (info.hidden_arguments.empty()) return;

  const auto supply = [&](const std::string& kind, std::uint64_t value) {
    const auto place = info.hidden_arguments.find("hidden_" + kind);
    if (place != info.hidden_arguments.end()) write(segment, place->second, value);
  };
  for (int axis = 0; axis < 3; ++axis) {
    const std::string letter(1, "xyz"[axis]);
    supply("block_count_" + letter, launch.grid[axis]);
    supply("group_size_" + letter, launch.block[axis]);
    supply("remainder_" + letter, 0);
    supply("global_offset_" + letter, 0);
  }
  supply("grid_dims", dimensions(launch));
}

void write_dispatch_packet(Segment& segment, const Launch& launch) {
  segment.reset(64);
  write(segment, {2, 2}, dimensions(launch));
  for (std::uint64_t axis = 0; axis < 3; ++axis) {
    write(segment, {4 + 2 * axis, 2}, launch.block[axis]);
    // The packet counts threads, not blocks.
    write(segment, {12 + 4 * axis, 4}, std::uint64_t{launch.grid[axis]} * launch.block[axis]);
  }
}

}  // namespace standin::hip

// Readings of the device's clock, through pooled timestamp queries.
#pragma once

#include <chrono>
#include <vector>

#include "backends/vulkan/command_list.hpp"

namespace kiln::vulkan {

class Clock {
 public:
  explicit Clock(Context& context) : context_(context) {}

  TimestampId timestamp(CommandList& commands);
  std::chrono::nanoseconds take(TimestampId timestamp);

 private:
  void add_pool();

  Context& context_;
  std::vector<Owned<VkQueryPool>> pools_;
  std::vector<std::uint32_t> vacant_;
  // The counter may have few bits and wrap, so each reading is measured from the one before.
  std::optional<std::uint64_t> last_;
  std::int64_t ticks_ = 0;
};

}  // namespace kiln::vulkan

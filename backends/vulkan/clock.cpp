#include "backends/vulkan/clock.hpp"

namespace kiln::vulkan {
namespace {

constexpr std::uint32_t kPoolQueries = 256;

}  // namespace

void Clock::add_pool() {
  const Chip& chip = context_.chip();
  if (chip.queues.timestamp_bits == 0 || chip.features.v12.hostQueryReset == VK_FALSE) {
    fail(ErrorCode::unsupported, "cannot profile on '{}': its driver has no timestamps",
         context_.id());
  }
  const DeviceApi& api = context_.api();
  const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                   .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                   .queryCount = kPoolQueries};
  const auto first = static_cast<std::uint32_t>(pools_.size()) * kPoolQueries;
  pools_.push_back(context_.create(api.vkCreateQueryPool, api.vkDestroyQueryPool, info));
  for (std::uint32_t query = 0; query < kPoolQueries; ++query) vacant_.push_back(first + query);
}

TimestampId Clock::timestamp(CommandList& commands) {
  if (vacant_.empty()) add_pool();
  const std::uint32_t query = vacant_.back();
  vacant_.pop_back();
  VkQueryPool pool = pools_[query / kPoolQueries].get();
  context_.api().vkResetQueryPool(context_.device(), pool, query % kPoolQueries, 1);
  commands.write_timestamp(pool, query % kPoolQueries);
  return TimestampId{query};
}

std::chrono::nanoseconds Clock::take(TimestampId timestamp) {
  context_.check_usable();
  const auto query = static_cast<std::uint32_t>(timestamp);
  std::uint64_t reading = 0;
  context_.check(context_.api().vkGetQueryPoolResults(
      context_.device(), pools_.at(query / kPoolQueries).get(), query % kPoolQueries, 1,
      sizeof reading, &reading, sizeof reading, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
  vacant_.push_back(query);

  const Chip& chip = context_.chip();
  const std::uint32_t unused_bits = 64 - chip.queues.timestamp_bits;
  ticks_ +=
      static_cast<std::int64_t>((reading - last_.value_or(reading)) << unused_bits) >> unused_bits;
  last_ = reading;
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double, std::nano>(
      static_cast<double>(ticks_) * chip.limits.timestampPeriod));
}

}  // namespace kiln::vulkan

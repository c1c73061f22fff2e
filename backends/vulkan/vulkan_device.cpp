#include "backends/vulkan/vulkan_device.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "device_api/records.hpp"

namespace kiln::vulkan {

VulkanDevice::VulkanDevice(std::shared_ptr<Context> context, const ExecutorOptions& options)
    : context_(std::move(context)), cache_(options.cache), repeatable_(options.repeatable) {}

std::optional<Slab> VulkanDevice::reserve(std::uint64_t bytes, MemoryKind kind) {
  context_->check_usable();
  const Purpose purpose = kind == MemoryKind::device ? Purpose::tensors : Purpose::staging;
  std::unique_ptr<Allocation> memory = Allocation::try_make(*context_, bytes, purpose, limit_met_);
  if (!memory) return std::nullopt;
  const Slab slab{memory->id(), memory->address(), memory->host()};
  keep(slabs_, std::move(memory));
  return slab;
}

void VulkanDevice::release(SlabId slab) noexcept { slabs_.erase(slab); }

ImageId VulkanDevice::load(const Image& image) {
  context_->check_usable();
  return keep(images_, std::make_unique<LoadedImage>(*context_, cache_, image, repeatable_));
}

void VulkanDevice::unload(ImageId image) noexcept { images_.erase(image); }

template <class NextList>
void VulkanDevice::add(const Command& command, NextList next_list) {
  context_->check_usable();
  if (const auto* unchecked = std::get_if<LaunchCommand>(&command)) {
    Launch launch(context_->chip(), *unchecked, parameter_);
    while (launch.add_piece(next_list())) {
    }
  } else if (const auto* copy = std::get_if<CopyCommand>(&command)) {
    next_list().copy(*copy);
  } else {
    next_list().zero(std::get<ZeroCommand>(command));
  }
}

// The reading that ends a timed command must join its batch, or it would time the host.
void VulkanDevice::end_command() {
  if (!std::exchange(follows_timestamp_, false)) stream_.flush_if_full();
}

void VulkanDevice::submit(const Command& command) {
  add(command, [this]() -> CommandList& {
    stream_.flush_if_full();
    return stream_.commands();
  });
  end_command();
}

SequenceId VulkanDevice::record(std::span<const Command> commands) {
  context_->check_usable();
  auto list = std::make_unique<CommandList>(*context_, CommandList::Kind::sequence);
  list->begin();
  for (const Command& command : commands) add(command, [&]() -> CommandList& { return *list; });
  context_->check(list->end());
  return keep(sequences_, std::move(list));
}

void VulkanDevice::replay(SequenceId sequence) {
  stream_.commands().call(*std::bit_cast<const CommandList*>(sequence));
  end_command();
}

void VulkanDevice::discard(SequenceId sequence) noexcept { sequences_.erase(sequence); }

MarkId VulkanDevice::mark() {
  follows_timestamp_ = false;
  return stream_.mark();
}

bool VulkanDevice::wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) {
  return stream_.wait(mark, limit);
}

void VulkanDevice::follow(const std::shared_ptr<Device>& other, MarkId mark) {
  auto* peer = dynamic_cast<VulkanDevice*>(other.get());
  if (peer != nullptr && peer->context_ == context_) {
    stream_.follow(peer->stream_, mark);
  } else {
    Device::follow(other, mark);
  }
}

TimestampId VulkanDevice::timestamp() {
  const TimestampId timestamp = clock_.timestamp(stream_.commands());
  stream_.flush_if_full();
  follows_timestamp_ = true;
  return timestamp;
}

std::chrono::nanoseconds VulkanDevice::take_timestamp(TimestampId timestamp) {
  return clock_.take(timestamp);
}

}  // namespace kiln::vulkan

#include "backends/vulkan/allocation.hpp"

#include <algorithm>
#include <utility>

namespace kiln::vulkan {
namespace {

constexpr std::uint64_t kAlignment = Device::kSlabAlignment;

bool is_lack_of_room(const Status& status) {
  return status.is_out_of_memory() || status.result == VK_ERROR_TOO_MANY_OBJECTS ||
         status.result == VK_ERROR_MEMORY_MAP_FAILED;
}

// Null if there is no room.
Owned<VkBuffer> create_buffer(Context& context, std::uint64_t bytes) {
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = bytes,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  const Status status = context.api().vkCreateBuffer(context.device(), &info, nullptr, &buffer);
  if (is_lack_of_room(status)) return nullptr;
  context.check(status);
  return context.own(buffer, context.api().vkDestroyBuffer);
}

}  // namespace

std::unique_ptr<Allocation> Allocation::try_make(Context& context, std::uint64_t bytes,
                                                 Purpose purpose, std::string& limit) {
  const DeviceApi& api = context.api();
  const Chip& chip = context.chip();
  limit.clear();
  if (bytes > chip.info.max_allocation_bytes) {
    limit =
        fmt::format("its driver allows {} bytes in one allocation", chip.info.max_allocation_bytes);
    return nullptr;
  }

  auto made = std::make_unique<Allocation>(context);
  made->buffer_ = create_buffer(context, bytes + kAlignment);
  if (!made->buffer_) return nullptr;
  VkMemoryRequirements needs{};
  api.vkGetBufferMemoryRequirements(context.device(), made->buffer(), &needs);

  const auto succeeds = [&](MemoryChoice choice) {
    return ((needs.memoryTypeBits >> choice.type) & 1U) != 0 &&
           made->try_allocate(needs.size, choice, limit);
  };
  if (std::ranges::none_of(choose_memory(chip.memory, chip.unified, purpose), succeeds)) {
    return nullptr;
  }
  const Status bound =
      api.vkBindBufferMemory(context.device(), made->buffer(), made->memory_.get(), 0);
  if (is_lack_of_room(bound)) return nullptr;
  context.check(bound);

  const VkBufferDeviceAddressInfo query{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                        .buffer = made->buffer()};
  const std::uint64_t address = api.vkGetBufferDeviceAddress(context.device(), &query);
  made->start_ = (kAlignment - (address % kAlignment)) % kAlignment;
  made->address_ = address + made->start_;
  if (made->host_ != nullptr) made->host_ += made->start_;
  return made;
}

std::unique_ptr<Allocation> Allocation::make(Context& context, std::uint64_t bytes,
                                             Purpose purpose) {
  std::string limit;
  std::unique_ptr<Allocation> made = try_make(context, bytes, purpose, limit);
  if (!made) {
    fail(ErrorCode::out_of_memory, "'{}' has no room for {} bytes that launches need{}{}",
         context.id(), bytes, limit.empty() ? "" : ": ", limit);
  }
  return made;
}

Allocation::~Allocation() {
  buffer_.reset();
  memory_.reset();
  if (!context_.is_forked()) refund();
}

bool Allocation::try_allocate(std::uint64_t bytes, MemoryChoice choice, std::string& limit) {
  const DeviceApi& api = context_.api();
  if (!try_charge(context_.chip().memory.memoryTypes[choice.type].heapIndex, bytes, limit)) {
    return false;
  }
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .pNext = &flags,
                                  .allocationSize = bytes,
                                  .memoryTypeIndex = choice.type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  Status status = api.vkAllocateMemory(context_.device(), &info, nullptr, &memory);
  if (status.ok()) memory_ = context_.own(memory, api.vkFreeMemory);
  void* host = nullptr;
  if (status.ok() && choice.mapped) {
    status = api.vkMapMemory(context_.device(), memory, 0, VK_WHOLE_SIZE, 0, &host);
  }
  if (is_lack_of_room(status)) {
    memory_.reset();
    refund();
    return false;
  }
  context_.check(status);
  host_ = static_cast<std::byte*>(host);
  return true;
}

// Drivers need not refuse either excess: some page to the host, and some fail at a later submit.
bool Allocation::try_charge(std::uint32_t heap, std::uint64_t bytes, std::string& limit) {
  const Chip& chip = context_.chip();
  Context::Usage& usage = context_.usage();
  const std::scoped_lock lock(usage.mutex);
  if (usage.allocations >= chip.limits.maxMemoryAllocationCount) {
    limit = fmt::format("its driver allows {} allocations at once", usage.allocations);
    return false;
  }
  if (bytes > chip.memory.memoryHeaps[heap].size - usage.heap_bytes[heap]) return false;
  ++usage.allocations;
  usage.heap_bytes[heap] += bytes;
  heap_ = heap;
  charged_bytes_ = bytes;
  return true;
}

void Allocation::refund() noexcept {
  if (charged_bytes_ == 0) return;
  Context::Usage& usage = context_.usage();
  const std::scoped_lock lock(usage.mutex);
  --usage.allocations;
  usage.heap_bytes[heap_] -= std::exchange(charged_bytes_, 0);
}

}  // namespace kiln::vulkan

// The triad workload as a GLSL shader over storage buffers, timed as baselines/openmp.cpp does.
//
//   glsl --device-name=NAME [triad]
//
// It leaves its Vulkan objects to the end of the process.
#include <vulkan/vulkan.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/glsl/shader.hpp"
#include "benchmarks/problem.hpp"

namespace {

constexpr std::uint32_t kElements = 1 << 25;
constexpr VkDeviceSize kBytes = sizeof(float) * kElements;
constexpr std::uint32_t kGroupsPerRow = 1 << 15;
constexpr int kRuns = 21;

void check(VkResult result, const char* call) {
  if (result != VK_SUCCESS) throw std::runtime_error(call + (" gave " + std::to_string(result)));
}
#define CHECK(function, ...) check(function(__VA_ARGS__), #function)

struct Buffer {
  VkBuffer handle{};
  VkDeviceMemory memory{};
};

// One compute queue.
class Gpu {
 public:
  explicit Gpu(std::string_view name) {
    choose_device(name);
    const std::uint32_t family = compute_family();
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = family,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue};
    CHECK(vkCreateDevice, physical_, &info, nullptr, &device_);
    vkGetDeviceQueue(device_, family, 0, &queue_);
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = family};
    CHECK(vkCreateCommandPool, device_, &pool, nullptr, &pool_);
  }

  VkDevice device() const { return device_; }
  std::uint32_t largest_group() const {
    const VkPhysicalDeviceLimits& limits = properties_.limits;
    return std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]);
  }

  Buffer allocate(VkMemoryPropertyFlags wanted) const {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = kBytes,
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    Buffer buffer;
    CHECK(vkCreateBuffer, device_, &info, nullptr, &buffer.handle);
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device_, buffer.handle, &needs);
    const VkMemoryAllocateInfo memory{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                      .allocationSize = needs.size,
                                      .memoryTypeIndex = memory_type(needs.memoryTypeBits, wanted)};
    CHECK(vkAllocateMemory, device_, &memory, nullptr, &buffer.memory);
    CHECK(vkBindBufferMemory, device_, buffer.handle, buffer.memory, 0);
    return buffer;
  }

  /// What `body` records, followed by a barrier that shows its writes to later work and the host.
  template <class Body>
  VkCommandBuffer record(Body body) const {
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_,
                                           .commandBufferCount = 1};
    VkCommandBuffer commands{};
    CHECK(vkAllocateCommandBuffers, device_, &info, &commands);
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer, commands, &begin);
    body(commands);
    const VkMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, nullptr, 0, nullptr);
    CHECK(vkEndCommandBuffer, commands);
    return commands;
  }

  void run(VkCommandBuffer commands) const {
    const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                              .commandBufferCount = 1,
                              .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit, queue_, 1, &submit, VK_NULL_HANDLE);
    CHECK(vkQueueWaitIdle, queue_);
  }

  void copy(const Buffer& from, const Buffer& to) const {
    const VkBufferCopy all{.size = kBytes};
    run(record([&](VkCommandBuffer commands) {
      vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &all);
    }));
  }

 private:
  void choose_device(std::string_view name) {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application};
    VkInstance instance{};
    CHECK(vkCreateInstance, &info, nullptr, &instance);
    std::uint32_t count = 0;
    CHECK(vkEnumeratePhysicalDevices, instance, &count, nullptr);
    std::vector<VkPhysicalDevice> devices(count);
    CHECK(vkEnumeratePhysicalDevices, instance, &count, devices.data());
    for (VkPhysicalDevice device : devices) {
      physical_ = device;
      vkGetPhysicalDeviceProperties(device, &properties_);
      // Kiln adds to a software driver's name.
      if (name.starts_with(properties_.deviceName)) return;
    }
    throw std::runtime_error("no Vulkan device is named " + std::string(name));
  }

  std::uint32_t compute_family() const {
    std::uint32_t count = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(physical_, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(physical_, &count, families.data());
    for (std::uint32_t i = 0; i < count; ++i) {
      if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return i;
    }
    throw std::runtime_error("the device has no compute queue");
  }

  std::uint32_t memory_type(std::uint32_t allowed, VkMemoryPropertyFlags wanted) const {
    VkPhysicalDeviceMemoryProperties memory{};
    vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
    for (std::uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
      if ((allowed >> i & 1) != 0 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) {
        return i;
      }
    }
    throw std::runtime_error("the device has no suitable memory");
  }

  VkPhysicalDevice physical_{};
  VkPhysicalDeviceProperties properties_{};
  VkDevice device_{};
  VkQueue queue_{};
  VkCommandPool pool_{};
};

struct Bindings {
  VkPipelineLayout layout{};
  VkDescriptorSet set{};
};

Bindings bind(VkDevice device, const std::array<Buffer, 3>& buffers) {
  constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  std::array<VkDescriptorSetLayoutBinding, 3> slots{};
  std::array<VkDescriptorBufferInfo, 3> ranges{};
  for (std::uint32_t i = 0; i < 3; ++i) {
    slots[i] = {i, kType, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
    ranges[i] = {buffers[i].handle, 0, kBytes};
  }
  const VkDescriptorSetLayoutCreateInfo set_info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = 3,
      .pBindings = slots.data()};
  VkDescriptorSetLayout set_layout{};
  CHECK(vkCreateDescriptorSetLayout, device, &set_info, nullptr, &set_layout);

  Bindings bindings;
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = 1,
                                          .pSetLayouts = &set_layout};
  CHECK(vkCreatePipelineLayout, device, &layout, nullptr, &bindings.layout);

  const VkDescriptorPoolSize size{kType, 3};
  const VkDescriptorPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = 1,
                                             .poolSizeCount = 1,
                                             .pPoolSizes = &size};
  VkDescriptorPool pool{};
  CHECK(vkCreateDescriptorPool, device, &pool_info, nullptr, &pool);
  const VkDescriptorSetAllocateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = pool,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &set_layout};
  CHECK(vkAllocateDescriptorSets, device, &set, &bindings.set);
  for (std::uint32_t i = 0; i < 3; ++i) {
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = bindings.set,
                                     .dstBinding = i,
                                     .descriptorCount = 1,
                                     .descriptorType = kType,
                                     .pBufferInfo = &ranges[i]};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }
  return bindings;
}

VkCommandBuffer record_triad(const Gpu& gpu, const Bindings& bindings, std::uint32_t group_size) {
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = triad_spirv().size_bytes(),
                                      .pCode = triad_spirv().data()};
  VkShaderModule shader{};
  CHECK(vkCreateShaderModule, gpu.device(), &code, nullptr, &shader);
  const VkSpecializationMapEntry entry{0, 0, sizeof(group_size)};
  const VkSpecializationInfo constants{1, &entry, sizeof(group_size), &group_size};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader,
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = bindings.layout};
  VkPipeline pipeline{};
  CHECK(vkCreateComputePipelines, gpu.device(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
  return gpu.record([&](VkCommandBuffer commands) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, bindings.layout, 0, 1,
                            &bindings.set, 0, nullptr);
    vkCmdDispatch(commands, kGroupsPerRow, kElements / group_size / kGroupsPerRow, 1);
  });
}

double median_seconds(const Gpu& gpu, VkCommandBuffer commands) {
  gpu.run(commands);
  std::array<double, kRuns> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    gpu.run(commands);
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[kRuns / 2];
}

void triad(const Gpu& gpu) {
  const Buffer staging =
      gpu.allocate(VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  void* mapped = nullptr;
  CHECK(vkMapMemory, gpu.device(), staging.memory, 0, kBytes, 0, &mapped);
  auto* host = static_cast<float*>(mapped);

  std::array<Buffer, 3> arrays;
  for (std::uint32_t salt = 0; salt < 3; ++salt) {
    arrays[salt] = gpu.allocate(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    for (std::uint32_t i = 0; i < kElements; ++i) host[i] = kiln::bench::uniform(i, salt);
    gpu.copy(staging, arrays[salt]);
  }

  // The better of two group sizes counts, as it would for one who tuned the shader.
  const Bindings bindings = bind(gpu.device(), arrays);
  double seconds = std::numeric_limits<double>::infinity();
  for (const std::uint32_t group_size : {128u, 1024u}) {
    if (group_size > gpu.largest_group()) continue;
    seconds = std::min(seconds, median_seconds(gpu, record_triad(gpu, bindings, group_size)));
  }

  gpu.copy(arrays[0], staging);
  double sum = 0;
  for (std::uint32_t i = 0; i < kElements; ++i) sum += double{host[i]} * host[i];
  std::printf("{\"workload\": \"triad\", \"seconds\": %.6g, \"check\": %.9g}\n", seconds,
              sum / kElements);
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr std::string_view kOption = "--device-name=";
  const std::string_view argument = argc > 1 ? argv[1] : "";
  if (!argument.starts_with(kOption)) throw std::runtime_error("give --device-name=NAME first");
  triad(Gpu(argument.substr(kOption.size())));
} catch (const std::exception& error) {
  std::fprintf(stderr, "glsl: %s\n", error.what());
  return 1;
}

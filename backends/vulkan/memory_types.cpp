#include "backends/vulkan/memory_types.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

namespace kiln::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags kCoherent =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

// Any other property, such as protected or AMD's device-coherent, needs a feature that is off.
constexpr VkMemoryPropertyFlags kOrdinary = kLocal | kCached | kCoherent;

struct Candidate {
  MemoryChoice choice;
  std::tuple<bool, bool, std::uint64_t> rank;
};

}  // namespace

std::vector<MemoryChoice> choose_memory(const VkPhysicalDeviceMemoryProperties& memory,
                                        bool unified, Purpose purpose) {
  std::vector<Candidate> candidates;
  for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    const VkMemoryPropertyFlags flags = memory.memoryTypes[type].propertyFlags;
    if ((flags & ~kOrdinary) != 0) continue;
    const bool local = (flags & kLocal) != 0;
    const bool cached = (flags & kCached) != 0;
    const bool coherent = (flags & kCoherent) == kCoherent;
    const std::uint64_t heap = memory.memoryHeaps[memory.memoryTypes[type].heapIndex].size;

    if (purpose == Purpose::tensors) {
      // A discrete GPU would run many times slower from host memory, so it runs out instead. And
      // the host reads uncached memory more slowly than the device can copy it.
      const bool mapped = unified && coherent && cached;
      if (local || unified) candidates.push_back({{type, mapped}, {local, mapped, heap}});
    } else if (coherent && purpose == Purpose::staging) {
      candidates.push_back({{type, true}, {cached, !local, heap}});
    } else if (coherent) {
      candidates.push_back({{type, true}, {local, !cached, heap}});
    }
  }
  // Among equals the driver's order stands, which puts the faster type first.
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::rank);
  std::vector<MemoryChoice> choices(candidates.size());
  std::ranges::transform(candidates, choices.begin(), &Candidate::choice);
  return choices;
}

}  // namespace kiln::vulkan

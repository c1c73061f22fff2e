// A libvulkan.so.1 for tests, which stands before the real loader and lavapipe. It turns validation
// on, checks what validation cannot see, and disguises the device. Any finding ends the process.
//
// A program that does not link it can set KILN_VULKAN_SHIM=discrete, for Gpu::small_discrete().
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <kiln/export.hpp>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace kiln::shim {

inline constexpr int kFindingStatus = 86;

/// What lavapipe claims to be. A limit of 0 stays its own.
struct Gpu {
  std::string name;
  /// A discrete GPU has device memory that cannot be mapped, and pipeline caches with contents.
  VkPhysicalDeviceType type = VK_PHYSICAL_DEVICE_TYPE_CPU;
  std::uint32_t api_version = 0;
  std::uint32_t driver_version = 0;
  std::set<std::string> lacks;  ///< Such as "shaderFloat64", or "timestamps".
  std::uint32_t max_groups = 0;
  std::uint32_t max_invocations = 0;
  std::uint32_t max_allocations = 0;
  std::uint64_t max_allocation_bytes = 0;
  std::uint64_t heap_bytes = 0;
  bool coarse_clock = false;  ///< 36 bits of 40 ns, which wrap just after the first reading.

  static Gpu small_discrete() {
    return {.type = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, .max_groups = 64, .max_invocations = 128};
  }
};

/// A fault of Kiln's or of a driver's, to show that it would be found.
enum class Plant : std::uint8_t {
  nothing,
  no_barriers,
  no_host_barriers,
  barriers_hidden_from_validation,
  features_left_off,
  leaked_buffers,
  no_dispatches,
  wrong_division,  ///< In the probe alone.
};

/// Change these only while no other thread calls Vulkan, and `gpus` while no device is open.
struct Settings {
  std::vector<Gpu> gpus{1};
  Plant plant = Plant::nothing;
  bool stalled = false;  ///< Every wait with a time limit runs out.

  /// After `calls_to_spare`, one call of `failing_call` returns `failure`, which is then cleared.
  /// An empty name matches each function that can fail.
  VkResult failure = VK_SUCCESS;
  std::string failing_call;
  int calls_to_spare = 0;
};

KILN_API Settings& settings();

/// Calls by function since the last time, and "semaphore waits" and "warm pipeline caches".
KILN_API std::map<std::string, int> take_counts();

/// The name of the Gpu that was opened last.
KILN_API std::string opened_name();

}  // namespace kiln::shim

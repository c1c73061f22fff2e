// How much of the machine this process may use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kiln::platform {

/// The tightest limits that the process's control groups and their ancestors set.
struct CgroupLimits {
  std::optional<double> processors;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint64_t> memory_and_swap_bytes;
};

/// Reads cgroups of both versions. `root` is put before every path, so that a test can fake them.
CgroupLimits read_cgroup_limits(const std::string& root = "");

/// The processors that a process's affinity allows, where 0 means the calling thread's.
int affinity_processors(int process = 0);

/// Those that affinity and cgroup quotas, rounded up, allow. At least 1.
int usable_processors(const CgroupLimits& limits = read_cgroup_limits(), int process = 0);

struct UsableMemory {
  std::uint64_t resident_bytes = 0;
  std::uint64_t with_swap_bytes = 0;  ///< A process that touches more than this is killed.
};

UsableMemory usable_memory(const CgroupLimits& limits = read_cgroup_limits());

}  // namespace kiln::platform

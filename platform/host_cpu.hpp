#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::platform {

inline constexpr std::string_view kWasmTarget = "wasm32";

/// The processor that this process runs on.
struct HostCpu {
  std::string name;         ///< As its maker spells it.
  int level = 0;            ///< Its x86-64 level, 1 to 4; 0 on another architecture.
  std::string fingerprint;  ///< Equal for processors of one model with the same usable features.

  // Its caches, with common sizes where it does not tell.
  std::uint64_t core_cache_bytes = std::uint64_t{1} << 20U;   ///< At the second level.
  std::uint64_t last_cache_bytes = std::uint64_t{32} << 20U;  ///< One of those at the last level.
  int last_cache_threads = 16;                                ///< The threads that can share it.

  /// The targets whose code it runs, best first. Empty if Kiln has none for it.
  std::vector<std::string> targets() const;
};

const HostCpu& host_cpu();

}  // namespace kiln::platform

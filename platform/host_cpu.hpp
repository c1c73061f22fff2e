#pragma once

#include <string>

namespace kiln::platform {

/// The processor that this process runs on.
struct HostCpu {
  std::string name;         ///< As its maker spells it.
  int level = 0;            ///< Its x86-64 level, 1 to 4; 0 on another architecture.
  std::string fingerprint;  ///< Equal for processors of one model with the same usable features.
};

const HostCpu& host_cpu();

}  // namespace kiln::platform

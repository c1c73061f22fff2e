// The AMD chip that the stand-in pretends to be.
#pragma once

#include <cstdint>
#include <string>

#include "tests/standins/common/settings.hpp"

namespace standin::hip {

inline constexpr unsigned kMaxBlockThreads = 1024;
inline constexpr std::uint64_t kMaxSharedBytes = 65536;
inline constexpr int kMultiprocessors = 2;

struct Chip {
  std::string name = settings().chip.empty() ? "gfx1100" : settings().chip;

  bool is_gfx9() const { return name.starts_with("gfx9"); }
  unsigned wave_width() const { return is_gfx9() ? 64 : 32; }
  /// With the modes that the runtime lists after the name of a chip that has them.
  std::string full_name() const { return is_gfx9() ? name + ":sramecc+:xnack-" : name; }
};

}  // namespace standin::hip

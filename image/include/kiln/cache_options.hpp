#pragma once

#include <cstdint>
#include <kiln/export.hpp>
#include <string>

namespace kiln {

/// Where compiled kernels are kept between runs. Any number of processes may share one folder.
struct CacheOptions {
  /// False neither reads nor writes the cache, as does KILN_CACHE=off.
  bool enabled = true;
  /// Empty means KILN_CACHE_DIR, or else $XDG_CACHE_HOME/kiln, or else ~/.cache/kiln.
  std::string directory;
  /// Past this size the entries used longest ago go. 0 means KILN_CACHE_SIZE, or else 1 GiB.
  std::uint64_t max_bytes = 0;
};

/// What this process has compiled, and what the cache spared it. A source passes the front end
/// once; each variant of each kernel is then an image.
struct CacheStats {
  std::uint64_t source_compiles = 0;
  std::uint64_t source_hits = 0;
  std::uint64_t image_compiles = 0;
  std::uint64_t image_hits = 0;
};

/// Over all executors, since the process began.
KILN_API CacheStats cache_stats();

}  // namespace kiln

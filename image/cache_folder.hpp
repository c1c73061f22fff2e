// The cache on disk: module files by key, with no index and no lock between processes.
#pragma once

#include <cstdint>
#include <kiln/cache_options.hpp>
#include <optional>
#include <string>

#include "image/module_contents.hpp"

namespace kiln {

/// Trouble with the folder is never thrown. It costs a miss, and one warning per process.
class CacheFolder {
 public:
  /// Fills in what `options` leaves to the environment.
  explicit CacheFolder(const CacheOptions& options);

  /// Empty if the cache is off.
  const std::string& directory() const { return directory_; }
  std::uint64_t max_bytes() const { return max_bytes_; }

  /// Also marks the entry as used now. A key is a platform::digest.
  std::optional<ModuleContents> find(const std::string& key) const;

  /// Replaces any entry of that key, and keeps the folder within its size.
  void store(const std::string& key, const ModuleContents& contents) const;

  /// The same for what a driver has compiled or measured. Nothing found is empty.
  std::vector<std::byte> find_bytes(const std::string& key) const;
  void store_bytes(const std::string& key, std::vector<std::byte> bytes) const;

 private:
  std::string path_of(const std::string& key) const;
  void make_room(std::uint64_t incoming) const;
  std::uint64_t sweep(std::uint64_t limit) const;

  std::string directory_;
  std::uint64_t max_bytes_ = 0;
};

}  // namespace kiln

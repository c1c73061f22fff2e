// A session's files.
#pragma once

#include <kiln/value.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::remote {

inline constexpr std::uint64_t kMostScratchBytes = std::uint64_t{4} << 30U;
inline constexpr std::size_t kMostScratchFiles = 4096;

/// A name is that of a file in the folder itself, alone or after the folder's path.
class Scratch {
 public:
  explicit Scratch(std::string folder) : folder_(std::move(folder)) {}

  /// Throws invalid_argument for a name that could lead anywhere else.
  std::string path_of(std::string_view name) const;

  void write(std::string_view name, Bytes bytes) const;
  std::vector<std::byte> read(std::string_view name) const;
  /// The empty name stands for all files.
  void remove(std::string_view name) const;
  std::vector<std::string> names() const;

  /// The same as read(), but it links an object file, or a tar archive of them, into a library.
  std::vector<std::byte> read_linked(std::string_view name) const;

 private:
  std::string folder_;
};

}  // namespace kiln::remote

// Files. Errors name the path and the system's reason: not_found if it is missing, or else io.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::platform {

struct FileStatus {
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point modified;
  bool regular = false;  ///< Not a folder, pipe or device.
};

/// What is at `path`, after following links; nothing if it cannot be reached.
std::optional<FileStatus> file_status(const std::string& path);

/// All of a file or pipe. Throws invalid_file, without reading on, past `max_bytes`.
std::vector<std::byte> read_file(const std::string& path, std::uint64_t max_bytes);
std::string read_text_file(const std::string& path, std::uint64_t max_bytes);

/// Writes a temporary beside `path` and renames it, so readers see the old file or all of the new
/// one. The temporary is named `path`, then kTemporaryInfix, then a unique tail.
void write_file_atomically(const std::string& path, std::span<const std::byte> bytes);
inline constexpr std::string_view kTemporaryInfix = ".tmp-";

/// Writes all of `bytes` to a descriptor. Returns 0, or the errno that stopped it.
int write_all(int file, std::span<const std::byte> bytes);

/// Makes a folder and its parents, for the user alone, unless they exist.
void make_directories(const std::string& path);

/// The names in a folder, in no order.
std::vector<std::string> list_directory(const std::string& path);

/// Sets a file's time of change to now. Returns whether it could.
bool touch_file(const std::string& path) noexcept;

/// Removes a file, never a folder. Returns whether it did.
bool remove_file(const std::string& path) noexcept;

/// TMPDIR if that is an absolute path, and else /tmp.
std::string temporary_files_folder();

/// Makes a new folder in that one, for the user alone.
std::string make_temporary_directory(std::string_view prefix);

/// Removes a file, or a folder with all that it holds. It follows no links. Returns whether it
/// could.
bool remove_tree(const std::string& path) noexcept;

/// Empty if the folder no longer exists.
std::string working_directory();

}  // namespace kiln::platform

// Files in memory: WebAssembly reaches no others. A folder exists while a file is in it.
#include "platform/files.hpp"

#include <map>

#include "platform/bytes.hpp"

namespace kiln::platform {
namespace {

using Files = std::map<std::string, std::vector<std::byte>>;

Files& files() {
  static Files all;
  return all;
}

std::pair<Files::iterator, Files::iterator> files_below(const std::string& folder) {
  return {files().lower_bound(folder + '/'), files().lower_bound(folder + char{'/' + 1})};
}

}  // namespace

std::optional<FileStatus> file_status(const std::string& path) {
  const auto file = files().find(path);
  if (file == files().end()) return std::nullopt;
  return FileStatus{.size = file->second.size(), .regular = true};
}

std::vector<std::byte> read_file(const std::string& path, std::uint64_t max_bytes) {
  const auto file = files().find(path);
  if (file == files().end()) fail(ErrorCode::not_found, "cannot read '{}': no such file", path);
  if (file->second.size() > max_bytes) {
    fail(ErrorCode::invalid_file, "'{}' is larger than the limit of {} bytes", path, max_bytes);
  }
  return file->second;
}

std::string read_text_file(const std::string& path, std::uint64_t max_bytes) {
  return std::string(as_text(read_file(path, max_bytes)));
}

void write_file_atomically(const std::string& path, std::span<const std::byte> bytes) {
  files().insert_or_assign(path, std::vector(bytes.begin(), bytes.end()));
}

void make_directories(const std::string& /*path*/) {}

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  for (auto [file, end] = files_below(path); file != end; ++file) {
    names.push_back(file->first.substr(path.size() + 1));
  }
  return names;
}

bool touch_file(const std::string& path) noexcept { return files().contains(path); }

bool remove_file(const std::string& path) noexcept { return files().erase(path) != 0; }

std::string temporary_files_folder() { return "/tmp"; }

std::string make_temporary_directory(std::string_view prefix) {
  static std::uint64_t count = 0;
  return fmt::format("{}/{}{}", temporary_files_folder(), prefix, ++count);
}

bool remove_tree(const std::string& path) noexcept {
  const auto [first, end] = files_below(path);
  files().erase(first, end);
  files().erase(path);
  return true;
}

std::string working_directory() { return "/"; }

}  // namespace kiln::platform

#include "remote/session/scratch.hpp"

#include <algorithm>
#include <memory>

#include "platform/fail.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "remote/protocol/frame_reader.hpp"

namespace kiln::remote {
namespace {

constexpr std::size_t kMostNameBytes = 200;
// Room for the rest of the frame that carries a file.
constexpr std::uint64_t kMostFileBytes = kMostFrameBytes - 64;

}  // namespace

std::string Scratch::path_of(std::string_view name) const {
  if (name.starts_with(folder_ + "/")) name.remove_prefix(folder_.size() + 1);
  if (name.empty() || name == "." || name == ".." || name.size() > kMostNameBytes ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string_view::npos) {
    fail(ErrorCode::invalid_argument,
         "'{}' cannot name a session's file: a name has 1 to {} bytes, and no folder",
         name.substr(0, kMostNameBytes), kMostNameBytes);
  }
  return fmt::format("{}/{}", folder_, name);
}

void Scratch::write(std::string_view name, Bytes bytes) const {
  const std::string path = path_of(name);
  std::uint64_t total = bytes.size();
  std::size_t files = 1;
  for (const std::string& other : platform::list_directory(folder_)) {
    const std::string other_path = folder_ + "/" + other;
    if (other_path == path) continue;
    total += platform::file_status(other_path).value_or(platform::FileStatus{}).size;
    ++files;
  }
  if (total > kMostScratchBytes || files > kMostScratchFiles) {
    fail(ErrorCode::out_of_memory,
         "with '{}', the session would have {} files of {} bytes, and the limits are {} and {}",
         name, files, total, kMostScratchFiles, kMostScratchBytes);
  }
  platform::write_file_atomically(path, bytes);
}

std::vector<std::byte> Scratch::read(std::string_view name) const {
  const std::string path = path_of(name);
  if (!platform::file_status(path))
    fail(ErrorCode::not_found, "the session has no file '{}'", name);
  return platform::read_file(path, kMostFileBytes);
}

void Scratch::remove(std::string_view name) const {
  if (name.empty()) {
    for (const std::string& each : names()) platform::remove_tree(folder_ + "/" + each);
  } else if (!platform::remove_file(path_of(name))) {
    fail(ErrorCode::not_found, "the session has no file '{}'", name);
  }
}

std::vector<std::string> Scratch::names() const {
  std::vector<std::string> names = platform::list_directory(folder_);
  std::ranges::sort(names);
  return names;
}

std::vector<std::byte> Scratch::read_linked(std::string_view name) const {
  if (!name.ends_with(".o") && !name.ends_with(".tar")) return read(name);
  read(name);  // Throws if it is not there.
  const std::string work = folder_ + "/.link";
  const std::unique_ptr<const std::string, void (*)(const std::string*)> remover(
      &work, [](const std::string* path) { platform::remove_tree(*path); });
  platform::make_directories(work);
  std::vector<std::string> command{"cc", "-shared", "-fPIC", "-o", work + "/.so"};
  if (name.ends_with(".o")) {
    command.push_back(path_of(name));
  } else {
    // With every folder dropped from its names, nothing in the archive can land elsewhere.
    platform::run_program({"tar", "--extract", "--transform=s,.*/,,", "--file", path_of(name),
                           "--directory", work, "--wildcards", "*.o"});
    for (const std::string& object : platform::list_directory(work))
      command.push_back(work + "/" + object);
  }
  command.emplace_back("-lm");
  platform::run_program(command);
  return platform::read_file(work + "/.so", kMostFileBytes);
}

}  // namespace kiln::remote

#include "platform/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <system_error>

#include "platform/environment.hpp"
#include "platform/fail.hpp"

namespace kiln::platform {
namespace {

[[noreturn]] void refused(std::string_view action, const std::string& path, int reason = errno) {
  fail(reason == ENOENT ? ErrorCode::not_found : ErrorCode::io, "cannot {} '{}': {}", action, path,
       std::generic_category().message(reason));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

template <class Bytes>
Bytes read_all(const std::string& path, std::uint64_t max_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) refused("read", path);

  // The size is only a hint: a pipe has none, and a file can grow.
  const auto expected = static_cast<std::size_t>(S_ISREG(status.st_mode) ? status.st_size : 0);
  constexpr std::size_t kLeastGrowth = 4096;
  Bytes bytes;
  std::size_t used = 0;
  while (std::max(expected, used) <= max_bytes) {
    if (used == bytes.size()) {
      bytes.resize(used <= expected ? expected + 1 : used + std::max(used / 2, kLeastGrowth));
    }
    const ssize_t count = ::read(file.get(), bytes.data() + used, bytes.size() - used);
    if (count == 0) {
      bytes.resize(used);
      return bytes;
    }
    if (count > 0) used += static_cast<std::size_t>(count);
    if (count < 0 && errno != EINTR) refused("read", path);
  }
  fail(ErrorCode::invalid_file, "'{}' is larger than the limit of {} bytes", path, max_bytes);
}

// The clock tells apart processes of different containers or machines that have the same id.
std::string temporary_name(const std::string& path) {
  static std::atomic<unsigned> count{0};
  return fmt::format("{}{}{:x}-{:x}-{:x}", path, kTemporaryInfix, ::getpid(), count++,
                     std::chrono::system_clock::now().time_since_epoch().count());
}

}  // namespace

int write_all(int file, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  return 0;
}

std::optional<FileStatus> file_status(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  using Clock = std::chrono::system_clock;
  const auto since_epoch =
      std::chrono::duration_cast<Clock::duration>(std::chrono::seconds(status.st_mtim.tv_sec) +
                                                  std::chrono::nanoseconds(status.st_mtim.tv_nsec));
  return FileStatus{static_cast<std::uint64_t>(status.st_size), Clock::time_point(since_epoch),
                    S_ISREG(status.st_mode)};
}

std::vector<std::byte> read_file(const std::string& path, std::uint64_t max_bytes) {
  return read_all<std::vector<std::byte>>(path, max_bytes);
}

std::string read_text_file(const std::string& path, std::uint64_t max_bytes) {
  return read_all<std::string>(path, max_bytes);
}

void write_file_atomically(const std::string& path, std::span<const std::byte> bytes) {
  const std::string temporary = temporary_name(path);
  const int file = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) refused("write", path);
  int reason = write_all(file, bytes);
  // A network file system may report a full disk only now.
  if (::close(file) != 0 && reason == 0) reason = errno;
  if (reason == 0 && ::rename(temporary.c_str(), path.c_str()) != 0) reason = errno;
  if (reason != 0) {
    remove_file(temporary);
    refused("write", path, reason);
  }
}

void make_directories(const std::string& path) {
  const auto made = [&] { return ::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST; };
  if (made()) return;
  const std::size_t slash = path.find_last_of('/');
  if (errno == ENOENT && slash != std::string::npos && slash != 0) {
    make_directories(path.substr(0, slash));
    if (made()) return;
  }
  refused("make the folder", path);
}

std::vector<std::string> list_directory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  if (!folder) refused("list", path);
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

bool touch_file(const std::string& path) noexcept {
  return ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0;
}

bool remove_file(const std::string& path) noexcept { return ::unlink(path.c_str()) == 0; }

std::string temporary_files_folder() {
  const std::string folder = environment("TMPDIR");
  return folder.starts_with('/') ? folder : "/tmp";
}

std::string make_temporary_directory(std::string_view prefix) {
  std::string path = fmt::format("{}/{}XXXXXX", temporary_files_folder(), prefix);
  if (mkdtemp(path.data()) == nullptr) {
    fail(ErrorCode::io, "cannot make '{}': {}", path, std::generic_category().message(errno));
  }
  return path;
}

bool remove_tree(const std::string& path) noexcept {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  return !error;
}

std::string working_directory() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored).string();
}

}  // namespace kiln::platform

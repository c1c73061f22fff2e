#include "image/cache_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <kiln/error.hpp>
#include <kiln/log.hpp>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "image/module_file.hpp"
#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "platform/fork.hpp"

namespace kiln {
namespace {

constexpr std::uint64_t kDefaultMaxBytes = std::uint64_t{1} << 30U;
constexpr std::size_t kKeyLength = 32;
constexpr std::string_view kEntrySuffix = ".cached.kiln";

// A write takes moments, so a temporary this old has lost its writer.
constexpr std::chrono::minutes kTemporaryLifetime{10};

// A sweep leaves this share of the limit free, and is repeated once that much more is written.
constexpr std::uint64_t kSweepsPerLimit = 8;

struct ProcessState {
  platform::ForkSafeMutex mutex{platform::LockRank::leaf};
  std::set<std::string> warned;
  std::map<std::pair<std::string, std::uint64_t>, std::uint64_t> bytes_until_sweep;
};

ProcessState& process_state() {
  static auto& state = *new ProcessState;
  return state;
}

void warn_once(const std::string& subject, const std::string& message) {
  std::unique_lock lock(process_state().mutex);
  const bool first = process_state().warned.insert(subject).second;
  lock.unlock();
  log_message(first ? LogLevel::warning : LogLevel::debug, message);
}

using platform::environment;

bool enabled_by_environment() {
  const std::string value = environment("KILN_CACHE");
  if (value == "off" || value == "0") return false;
  if (!value.empty() && value != "on" && value != "1") {
    warn_once("KILN_CACHE", fmt::format("KILN_CACHE is '{}', not on or off; it is ignored", value));
  }
  return true;
}

std::string default_directory() {
  if (std::string chosen = environment("KILN_CACHE_DIR"); !chosen.empty()) return chosen;
  // The XDG specification says to ignore a relative path.
  if (const std::string xdg = environment("XDG_CACHE_HOME"); xdg.starts_with('/')) {
    return xdg + "/kiln";
  }
  const std::string home = environment("HOME");
  return home.empty() ? "" : home + "/.cache/kiln";
}

std::uint64_t default_max_bytes() {
  const std::string text = environment("KILN_CACHE_SIZE");
  if (text.empty()) return kDefaultMaxBytes;
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  unsigned shift = 0;
  for (const std::string_view unit : {"", "K", "M", "G", "T"}) {
    if (error == std::errc{} && end == unit && count > 0 && count <= (UINT64_MAX >> shift)) {
      return count << shift;
    }
    shift += 10;
  }
  warn_once("KILN_CACHE_SIZE",
            fmt::format("KILN_CACHE_SIZE is '{}', not a size such as 500M or 2G; using 1G", text));
  return kDefaultMaxBytes;
}

// What follows an entry's name in `name`, or nothing if the file is not Kiln's.
std::optional<std::string_view> after_entry_name(std::string_view name) {
  if (name.find_first_not_of("0123456789abcdef") != kKeyLength) return std::nullopt;
  name.remove_prefix(kKeyLength);
  if (!name.starts_with(kEntrySuffix)) return std::nullopt;
  return name.substr(kEntrySuffix.size());
}

}  // namespace

CacheFolder::CacheFolder(const CacheOptions& options) {
  if (!options.enabled || !enabled_by_environment()) return;
  directory_ = options.directory.empty() ? default_directory() : options.directory;
  max_bytes_ = options.max_bytes == 0 ? default_max_bytes() : options.max_bytes;
}

std::string CacheFolder::path_of(const std::string& key) const {
  return fmt::format("{}/{}{}", directory_, key, kEntrySuffix);
}

std::optional<ModuleContents> CacheFolder::find(const std::string& key) const {
  if (directory_.empty()) return std::nullopt;
  const std::string path = path_of(key);
  if (const auto status = platform::file_status(path); !status || !status->regular) {
    return std::nullopt;
  }
  try {
    ModuleContents contents = decode_module(platform::read_file(path, kMaxModuleBytes), path);
    platform::touch_file(path);
    return contents;
  } catch (const Error& error) {
    // An entry that another process has just evicted is an ordinary miss.
    if (error.code() != ErrorCode::not_found) {
      warn_once(directory_, fmt::format("ignoring a cache entry: {}", error.what()));
    }
    return std::nullopt;
  }
}

void CacheFolder::store(const std::string& key, const ModuleContents& contents) const {
  if (directory_.empty()) return;
  try {
    const std::string path = path_of(key);
    const std::vector<std::byte> bytes = encode_module(contents, path);
    const bool fits = bytes.size() <= max_bytes_;
    platform::make_directories(directory_);
    // Room is made first, so that a full disk can recover.
    make_room(fits ? bytes.size() : 0);
    if (fits) platform::write_file_atomically(path, bytes);
  } catch (const Error& error) {
    warn_once(directory_, fmt::format("kernels will be compiled again, because the cache cannot "
                                      "keep them: {}. KILN_CACHE_DIR moves the cache",
                                      error.what()));
  }
}

// Bytes travel as a module's bitcode, which gives them the file's checksum.
std::vector<std::byte> CacheFolder::find_bytes(const std::string& key) const {
  return find(key).value_or(ModuleContents{}).portable;
}

void CacheFolder::store_bytes(const std::string& key, std::vector<std::byte> bytes) const {
  store(key, {.portable = std::move(bytes)});
}

void CacheFolder::make_room(std::uint64_t incoming) const {
  ProcessState& state = process_state();
  std::unique_lock lock(state.mutex);
  std::uint64_t& allowance = state.bytes_until_sweep[{directory_, max_bytes_}];
  if (incoming < allowance) {
    allowance -= incoming;
    return;
  }
  lock.unlock();
  const std::uint64_t room = sweep(max_bytes_ - incoming);
  lock.lock();
  allowance = std::min(room, max_bytes_ / kSweepsPerLimit);
}

// Brings the entries within `limit`, and returns the room that is left under it.
std::uint64_t CacheFolder::sweep(std::uint64_t limit) const {
  struct Found {
    std::string path;
    platform::FileStatus status;
  };
  std::vector<Found> entries;
  std::uint64_t total = 0;
  const auto abandoned_before = std::chrono::system_clock::now() - kTemporaryLifetime;
  for (const std::string& name : platform::list_directory(directory_)) {
    const std::optional<std::string_view> tail = after_entry_name(name);
    if (!tail) continue;
    std::string path = directory_ + "/" + name;
    const std::optional<platform::FileStatus> status = platform::file_status(path);
    if (!status || !status->regular) continue;
    if (tail->empty()) {
      total += status->size;
      entries.push_back({std::move(path), *status});
    } else if (tail->starts_with(platform::kTemporaryInfix) &&
               status->modified < abandoned_before) {
      platform::remove_file(path);
    }
  }
  if (total > limit) {
    const std::uint64_t goal = limit - (limit / kSweepsPerLimit);
    std::ranges::sort(entries, {}, [](const Found& entry) { return entry.status.modified; });
    for (auto oldest = entries.begin(); total > goal; ++oldest) {
      platform::remove_file(oldest->path);
      total -= oldest->status.size;
    }
  }
  return limit - total;
}

}  // namespace kiln

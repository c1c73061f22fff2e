#include "platform/resources.hpp"

#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <limits>
#include <string_view>
#include <vector>

namespace kiln::platform {
namespace {

constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string> read_lines(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// One word of a file. A missing file, "max" and "-1" all mean that there is no limit.
std::optional<std::uint64_t> read_limit(const std::string& path, std::size_t position = 0) {
  const std::vector<std::string> lines = read_lines(path);
  if (lines.empty()) return std::nullopt;
  const std::vector<std::string> words = split(lines.front(), ' ');
  if (position >= words.size()) return std::nullopt;
  const std::string& word = words[position];
  std::uint64_t value = 0;
  if (std::from_chars(word.data(), word.data() + word.size(), value).ec != std::errc{}) return {};
  return value;
}

template <class T>
void tighten(std::optional<T>& limit, std::optional<T> other) {
  if (other && (!limit || *other < *limit)) limit = other;
}

std::optional<double> share(std::optional<std::uint64_t> quota,
                            std::optional<std::uint64_t> period) {
  if (!quota || !period || *period == 0) return std::nullopt;
  return static_cast<double>(*quota) / static_cast<double>(*period);
}

// mountinfo writes a space as \040.
std::string unescape(std::string path) {
  for (std::size_t at = path.find('\\'); at != std::string::npos; at = path.find('\\', at + 1)) {
    if (path.size() - at < 4) break;
    int code = 0;
    std::from_chars(&path[at + 1], &path[at + 4], code, 8);
    path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

struct Mount {
  std::string group;  // The group that is mounted, which in a container is its own.
  std::string folder;
  bool unified = false;
  std::vector<std::string> options;  // Version 1 lists its controllers here.
};

std::vector<Mount> cgroup_mounts(const std::string& root) {
  std::vector<Mount> mounts;
  for (const std::string& line : read_lines(root + "/proc/self/mountinfo")) {
    const std::vector<std::string> words = split(line, ' ');
    const auto dash = std::ranges::find(words, "-");
    if (dash - words.begin() < 5 || words.end() - dash < 4) continue;
    if (dash[1] != "cgroup" && dash[1] != "cgroup2") continue;
    mounts.push_back(
        {unescape(words[3]), root + unescape(words[4]), dash[1] == "cgroup2", split(dash[3], ',')});
  }
  return mounts;
}

// The folders of the process's group under a controller, and of each visible ancestor. An empty
// controller means version 2.
std::vector<std::string> group_folders(const std::vector<Mount>& mounts,
                                       const std::string& controller, const std::string& group) {
  std::vector<std::string> folders;
  for (const Mount& mount : mounts) {
    if (controller.empty() ? !mount.unified : std::ranges::count(mount.options, controller) == 0) {
      continue;
    }
    const std::string top = mount.group == "/" ? "" : mount.group;
    if (!(group + "/").starts_with(top + "/")) continue;
    folders.push_back(mount.folder);
    for (const std::string& name : split(group.substr(top.size()), '/')) {
      if (!name.empty()) folders.push_back(folders.back() + "/" + name);
    }
  }
  return folders;
}

std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) {
  return a + std::min(b, kUnlimited - a);
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::string& root) {
  const std::vector<Mount> mounts = cgroup_mounts(root);
  CgroupLimits limits;
  std::optional<std::uint64_t> swap_bytes;
  // Each line is "number:controllers:group", and a group's name may hold colons.
  for (const std::string& line : read_lines(root + "/proc/self/cgroup")) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) continue;
    const std::string group = line.substr(fields[0].size() + fields[1].size() + 2);
    for (const std::string& controller : split(fields[1], ',')) {
      for (const std::string& folder : group_folders(mounts, controller, group)) {
        if (controller.empty()) {
          tighten(limits.processors,
                  share(read_limit(folder + "/cpu.max"), read_limit(folder + "/cpu.max", 1)));
          tighten(limits.memory_bytes, read_limit(folder + "/memory.max"));
          tighten(swap_bytes, read_limit(folder + "/memory.swap.max"));
        } else if (controller == "cpu") {
          tighten(limits.processors, share(read_limit(folder + "/cpu.cfs_quota_us"),
                                           read_limit(folder + "/cpu.cfs_period_us")));
        } else if (controller == "memory") {
          tighten(limits.memory_bytes, read_limit(folder + "/memory.limit_in_bytes"));
          tighten(limits.memory_and_swap_bytes,
                  read_limit(folder + "/memory.memsw.limit_in_bytes"));
        }
      }
    }
  }
  if (limits.memory_bytes && swap_bytes) {
    tighten(limits.memory_and_swap_bytes, {saturating_add(*limits.memory_bytes, *swap_bytes)});
  }
  return limits;
}

int affinity_processors(int process) {
  // The kernel refuses a set that is smaller than its own.
  for (std::size_t count = 1; count <= 1024; count *= 2) {
    std::vector<cpu_set_t> sets(count);
    const std::size_t bytes = count * sizeof(cpu_set_t);
    if (sched_getaffinity(process, bytes, sets.data()) == 0) return CPU_COUNT_S(bytes, sets.data());
    if (errno != EINVAL) break;
  }
  return static_cast<int>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
}

int usable_processors(const CgroupLimits& limits, int process) {
  const double allowed = affinity_processors(process);
  return static_cast<int>(std::clamp(std::ceil(limits.processors.value_or(allowed)), 1.0, allowed));
}

UsableMemory usable_memory(const CgroupLimits& limits) {
  struct sysinfo machine{};
  const bool known = sysinfo(&machine) == 0;
  const std::uint64_t ram = known ? std::uint64_t{machine.totalram} * machine.mem_unit : kUnlimited;
  const std::uint64_t swap = std::uint64_t{machine.totalswap} * machine.mem_unit;
  const std::uint64_t resident = std::min(ram, limits.memory_bytes.value_or(kUnlimited));
  return {resident, std::min(saturating_add(resident, swap),
                             limits.memory_and_swap_bytes.value_or(kUnlimited))};
}

}  // namespace kiln::platform

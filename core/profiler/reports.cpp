// Profiles and memory reports as text.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <kiln/profile.hpp>

namespace kiln {
namespace {

double microseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

std::string summary(std::string_view name, const MemoryStats& stats) {
  return fmt::format("{}: {} used (peak {}), {} reserved (peak {}), slabs {}, largest free {}\n",
                     name, size_text(stats.used_bytes), size_text(stats.peak_used_bytes),
                     size_text(stats.reserved_bytes), size_text(stats.peak_reserved_bytes),
                     stats.slabs, size_text(stats.largest_free_bytes));
}

}  // namespace

ProfilerHook::~ProfilerHook() = default;
void ProfilerHook::on_begin(ProfileEventKind /*kind*/, std::string_view /*name*/) noexcept {}
void ProfilerHook::on_end(ProfileEventKind /*kind*/, std::string_view /*name*/) noexcept {}
void ProfilerHook::on_event(const ProfileEvent& /*event*/) noexcept {}

std::string Profile::to_string() const {
  double all = 0;
  for (const KernelProfile& kernel : kernels) all += microseconds(kernel.total);
  std::string text = fmt::format("{:>6} {:>9} {:>11} {:>10} {:>10} {:>10}  kernel\n", "share",
                                 "count", "total ms", "mean us", "min us", "max us");
  for (const KernelProfile& kernel : kernels) {
    const double total = microseconds(kernel.total);
    text += fmt::format("{:5.1f}% {:9} {:11.3f} {:10.2f} {:10.2f} {:10.2f}  {}\n",
                        all > 0 ? 100 * total / all : 0.0, kernel.count, total / 1000,
                        total / static_cast<double>(kernel.count), microseconds(kernel.min),
                        microseconds(kernel.max), kernel.name);
  }
  return text;
}

std::string MemoryReport::to_string() const {
  std::string text = summary("device", device) + summary("staging", staging);
  if (scratch_bytes != 0) text += fmt::format("scratch: {} reserved\n", size_text(scratch_bytes));
  text += fmt::format("{:>7} {:>11}  allocation\n", "count", "total");
  for (auto first = allocations.begin(); first != allocations.end();) {
    const auto last = std::find_if(first, allocations.end(), [&](const AllocationReport& other) {
      return other.description != first->description || other.borrowed != first->borrowed ||
             other.bytes != first->bytes;
    });
    const auto count = static_cast<std::uint64_t>(last - first);
    text += fmt::format("{:7} {:>11}  {}{}\n", count, size_text(count * first->bytes),
                        first->description, first->borrowed ? " (borrowed)" : "");
    first = last;
  }
  for (const FieldReport& field : fields) {
    text += fmt::format("field {}: root {}\n{:>11} {:>11} {:>11} {:>11} {:>11}  level\n",
                        field.description, size_text(field.root_bytes), "active", "allocated",
                        "capacity", "used", "reserved");
    for (const LevelReport& level : field.levels) {
      text += fmt::format("{:11} {:11} {:11} {:>11} {:>11}  {}\n", level.active, level.allocated,
                          level.capacity, size_text(level.used_bytes),
                          size_text(level.reserved_bytes), level.description);
    }
  }
  return text;
}

}  // namespace kiln

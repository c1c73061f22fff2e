#include "core/profiler/profiler.hpp"

#include <algorithm>
#include <utility>

namespace kiln::detail {
namespace {

// A program that never waits must not pile up timestamps.
constexpr std::size_t kMaxUnmarked = 1024;

}  // namespace

Profiler::Profiler(Device& device, ProfilerOptions options)
    : device_(device), options_(std::move(options)) {
  const TimestampId origin = device_.timestamp();
  device_.wait(device_.mark(), std::nullopt);
  host_origin_ = Clock::now();
  device_origin_ = device_.take_timestamp(origin);
}

void Profiler::submit(const Command& command, const Label& label) {
  if (unmarked_ >= kMaxUnmarked) note_mark(device_.mark());
  Timing timing{{label.kind, std::string(label.name), {}, {}, label.amount}, device_.timestamp()};
  device_.submit(command);
  timing.end = device_.timestamp();
  timings_.push_back(std::move(timing));
  ++unmarked_;
}

void Profiler::add_compile(std::string_view name, Clock::time_point start, Clock::time_point end) {
  if (start < host_origin_) return;  // It belongs to an earlier profile.
  add({ProfileEventKind::compile, std::string(name), start - host_origin_, end - start, 0});
}

void Profiler::note_mark(MarkId mark) {
  for (; unmarked_ > 0; --unmarked_) timings_[timings_.size() - unmarked_].mark = mark;
}

Profiler::News Profiler::collect() noexcept {
  try {
    MarkId reached{};
    while (timings_.size() > unmarked_) {
      const MarkId mark = timings_.front().mark;
      if (mark > reached && !device_.wait(mark, std::chrono::nanoseconds{0})) break;
      reached = mark;
      Timing timing = std::move(timings_.front());
      timings_.pop_front();
      read(std::move(timing));
    }
  } catch (...) {  // The caller's own next use of the device reports the trouble.
    ++dropped_;
  }
  if (untold_.empty()) return {};
  return {options_.hook, std::exchange(untold_, {})};
}

void Profiler::read(Timing timing) {
  const std::chrono::nanoseconds start = device_.take_timestamp(timing.start);
  timing.event.duration = device_.take_timestamp(timing.end) - start;
  timing.event.start = start - device_origin_;
  add(std::move(timing.event));
}

void Profiler::add(ProfileEvent event) {
  if (event.kind == ProfileEventKind::launch) {
    KernelProfile& kernel = kernels_[event.name];
    if (kernel.count++ == 0) {
      kernel.name = event.name;
      kernel.min = event.duration;
    }
    kernel.total += event.duration;
    kernel.min = std::min(kernel.min, event.duration);
    kernel.max = std::max(kernel.max, event.duration);
  }
  if (options_.hook) untold_.push_back(event);
  if (events_.size() < options_.max_events) {
    events_.push_back(std::move(event));
  } else {
    ++dropped_;
  }
}

Profile Profiler::profile() const {
  Profile profile{device_.info().id, {}, events_, dropped_};
  for (const auto& [name, kernel] : kernels_) profile.kernels.push_back(kernel);
  std::ranges::stable_sort(profile.kernels, std::greater{}, &KernelProfile::total);
  std::ranges::stable_sort(profile.events, {}, &ProfileEvent::start);
  return profile;
}

}  // namespace kiln::detail

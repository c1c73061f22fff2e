// Times a queue's commands. The queue's lock guards it.
#pragma once

#include <chrono>
#include <deque>
#include <kiln/device.hpp>
#include <kiln/profile.hpp>
#include <map>
#include <optional>

namespace kiln::detail {

/// How a command appears in a profile.
struct Label {
  ProfileEventKind kind = ProfileEventKind::launch;
  std::string_view name;
  std::uint64_t amount = 0;
};

class Profiler {
 public:
  using Clock = std::chrono::steady_clock;

  /// What to tell the hook once the lock is released.
  struct News {
    std::shared_ptr<ProfilerHook> hook;
    std::vector<ProfileEvent> events;
  };

  /// The device should be idle, so that its clock and the host's start together.
  Profiler(Device& device, ProfilerOptions options);

  const std::shared_ptr<ProfilerHook>& hook() const { return options_.hook; }

  void submit(const Command& command, const Label& label);
  void add_compile(std::string_view name, Clock::time_point start, Clock::time_point end);

  /// Says that every command so far lies before `mark`.
  void note_mark(MarkId mark);

  /// Reads the times of the commands that have ended. It never blocks.
  News collect() noexcept;

  Profile profile() const;

 private:
  struct Timing {
    ProfileEvent event;
    TimestampId start{};
    TimestampId end{};
    MarkId mark{};
  };

  void read(Timing timing);
  void add(ProfileEvent event);

  Device& device_;
  ProfilerOptions options_;
  Clock::time_point host_origin_;
  std::chrono::nanoseconds device_origin_{0};
  std::deque<Timing> timings_;
  std::size_t unmarked_ = 0;  ///< At the back of `timings_`.
  std::map<std::string, KernelProfile> kernels_;
  std::vector<ProfileEvent> events_;
  std::vector<ProfileEvent> untold_;
  std::uint64_t dropped_ = 0;
};

}  // namespace kiln::detail

#pragma once

#include <functional>
#include <set>

#include "core/executor/executor_state.hpp"

namespace kiln::detail {

/// A list of launches. Fills and copies are launches too, so a failure stops all of a replay.
class RecordingState {
 public:
  explicit RecordingState(ExecutorState& executor);
  ~RecordingState();
  RecordingState(const RecordingState&) = delete;
  RecordingState& operator=(const RecordingState&) = delete;

  /// The innermost recording that the calling thread is making on `executor`, or null.
  static RecordingState* active(const ExecutorState& executor);

  /// Whether that is one of the user's.
  static bool is_replayable(const ExecutorState& executor);

  /// Queues the launches that `body` makes with no other command between them, or none of them if
  /// it throws. Inside a recording, it adds them to that.
  static void queue_together(ExecutorState& executor, std::string_view name,
                             const std::function<void()>& body);

  /// Runs `body` with this recording active, and hands the result to the device. Call it once.
  void capture(const std::function<void()>& body);

  void add(const LaunchCommand& launch, const Label& label);
  void keep(std::shared_ptr<const void> resource) { kept_.insert(std::move(resource)); }

  std::size_t size() const { return launches_.size(); }
  void replay();

 private:
  struct Launch {
    LaunchCommand command() const { return {image, entry, rank, arguments, bindings, count}; }
    Label label() const { return {kind, name, amount}; }

    ImageId image{};
    std::uint32_t entry = 0;
    int rank = 0;
    std::vector<std::byte> arguments;
    std::vector<Binding> bindings;
    std::optional<ListCount> count;
    ProfileEventKind kind = ProfileEventKind::launch;
    std::string name;
    std::uint64_t amount = 0;
  };

  void run_active(const std::function<void()>& body);
  void replay_singly();

  std::shared_ptr<ExecutorState> executor_;
  Ticket token_ = 0;                 ///< 0 for launches that are only queued together.
  RecordingState* outer_ = nullptr;  ///< What the thread was recording before, during capture().
  std::vector<Launch> launches_;
  std::set<std::shared_ptr<const void>> kept_;
  std::optional<SequenceId> sequence_;
};

}  // namespace kiln::detail

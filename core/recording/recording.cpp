#include <cstring>
#include <kiln/recording.hpp>
#include <utility>

#include "core/executor/access.hpp"
#include "core/profiler/profile_range.hpp"
#include "core/recording/recording_state.hpp"

namespace kiln {
namespace detail {
namespace {

RecordingState*& innermost() {
  thread_local RecordingState* recording = nullptr;
  return recording;
}

}  // namespace

RecordingState::RecordingState(ExecutorState& executor) : executor_(executor.shared_from_this()) {}

RecordingState::~RecordingState() {
  if (!sequence_) return;
  const Queue::Guard guard(executor_->queue());
  executor_->queue().retire(*sequence_);
}

RecordingState* RecordingState::active(const ExecutorState& executor) {
  RecordingState* recording = innermost();
  while (recording != nullptr && recording->executor_.get() != &executor) {
    recording = recording->outer_;
  }
  return recording;
}

bool RecordingState::is_replayable(const ExecutorState& executor) {
  const RecordingState* recording = active(executor);
  return recording != nullptr && recording->token_ != 0;
}

void RecordingState::queue_together(ExecutorState& executor, std::string_view name,
                                    const std::function<void()>& body) {
  if (RecordingState* outer = active(executor)) {
    const std::size_t before = outer->launches_.size();
    try {
      return body();
    } catch (...) {
      outer->launches_.resize(before);
      throw;
    }
  }
  Queue& queue = executor.queue();
  const ProfileRange range(queue, ProfileEventKind::launch, name);
  RecordingState steps(executor);
  steps.run_active(body);
  const Queue::Guard guard(queue);
  const Ticket ticket = executor.results().take_ticket();
  for (Launch& launch : steps.launches_) {
    std::memcpy(launch.arguments.data() + offsetof(device_abi::LaunchHeader, ticket), &ticket,
                sizeof ticket);
    queue.submit(launch.command(), launch.label());
  }
}

void RecordingState::run_active(const std::function<void()>& body) {
  outer_ = std::exchange(innermost(), this);
  try {
    body();
  } catch (...) {
    innermost() = outer_;
    throw;
  }
  innermost() = outer_;
}

void RecordingState::capture(const std::function<void()>& body) {
  {
    const Queue::Guard guard(executor_->queue());
    token_ = executor_->results().make_token();
  }
  run_active(body);
  if (launches_.empty()) return;

  std::vector<Command> commands;
  commands.reserve(launches_.size());
  for (const Launch& launch : launches_) commands.emplace_back(launch.command());
  const Queue::Guard guard(executor_->queue());
  sequence_ = executor_->queue().device()->record(commands);
}

void RecordingState::add(const LaunchCommand& launch, const Label& label) {
  std::vector<std::byte> arguments(launch.arguments.begin(), launch.arguments.end());
  std::memcpy(arguments.data() + offsetof(device_abi::LaunchHeader, ticket), &token_,
              sizeof token_);
  launches_.push_back({launch.image, launch.entry, launch.rank, std::move(arguments),
                       std::vector<Binding>(launch.bindings.begin(), launch.bindings.end()),
                       launch.count, label.kind, std::string(label.name), label.amount});
}

void RecordingState::replay() {
  if (!sequence_) return;
  Queue& queue = executor_->queue();
  if (RecordingState* outer = active(*executor_)) {
    outer->kept_.insert(kept_.begin(), kept_.end());
    for (const Launch& launch : launches_) outer->add(launch.command(), launch.label());
  } else if (queue.is_profiled()) {
    replay_singly();
  } else {
    const Queue::Guard guard(queue);
    executor_->results().note_replay(token_);
    executor_->fields().note_replay();
    queue.device()->replay(*sequence_);
  }
}

// One hold of the lock keeps other threads' commands out of the replay, as the device's own does.
void RecordingState::replay_singly() {
  Queue& queue = executor_->queue();
  const ProfileRange range(queue, ProfileEventKind::launch, "replay");
  const Queue::Guard guard(queue);
  executor_->results().note_replay(token_);
  executor_->fields().note_replay();
  for (const Launch& launch : launches_) queue.submit(launch.command(), launch.label());
}

}  // namespace detail

void Recording::replay() const { detail::required(state_, "Recording").replay(); }

std::size_t Recording::size() const { return state_ ? state_->size() : 0; }

}  // namespace kiln

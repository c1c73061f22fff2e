#include <algorithm>
#include <kiln/mark.hpp>
#include <mutex>

#include "core/executor/mark_state.hpp"

namespace kiln {
namespace detail {

MarkState::MarkState(ExecutorState& executor, std::unique_ptr<Download> download)
    : executor_(executor.shared_from_this()),
      checkpoint_(executor.results().checkpoint()),
      download_(std::move(download)) {}

bool MarkState::wait(Deadline deadline) {
  executor_->refuse_in_recording("wait for a mark");
  if (!executor_->settle(*checkpoint_, deadline)) return false;
  if (download_) deliver_download();
  executor_->throw_failure(*checkpoint_);
  return true;
}

void MarkState::deliver_download() {
  std::unique_ptr<StagingBuffer> staging;  // Freeing it takes the queue's lock, so it goes last.
  const std::scoped_lock lock(download_->mutex);
  staging = std::move(download_->staging);
  if (!staging) return;
  std::copy_n(staging->data(), download_->destination.size(), download_->destination.data());
  staging->set_unused();
}

}  // namespace detail

bool Mark::poll() const { return wait_for(std::chrono::nanoseconds{0}); }

void Mark::wait() const {
  if (state_) state_->wait({});
}

bool Mark::wait_for(std::chrono::nanoseconds limit) const {
  // Clamped so that the deadline cannot overflow.
  constexpr std::chrono::nanoseconds kCentury = std::chrono::years{100};
  return !state_ || state_->wait(std::chrono::steady_clock::now() +
                                 std::clamp(limit, std::chrono::nanoseconds{0}, kCentury));
}

}  // namespace kiln

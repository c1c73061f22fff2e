#include "backends/gpu/timeline.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <thread>
#include <utility>

#include "platform/fail.hpp"

namespace kiln::gpu {
namespace {

using std::chrono::nanoseconds;

// Past this many, a new mark first looks whether the oldest can give up its event.
constexpr std::size_t kManyPending = 32;
constexpr nanoseconds kLongestNap = std::chrono::milliseconds{1};

}  // namespace

// Keeps a mark's event from reuse. There is none if the mark is known to be reached.
class Timeline::Use {
 public:
  Use(Timeline& timeline, MarkId mark) : timeline_(timeline) {
    const std::scoped_lock lock(timeline.mutex_);
    if (mark <= timeline.reached_.load()) return;
    const auto found = std::ranges::lower_bound(timeline.pending_, mark, {}, &Pending::mark);
    if (found == timeline.pending_.end()) {
      fail(ErrorCode::invalid_argument, "'{}' never gave out mark {}", timeline.context_.id(),
           static_cast<std::uint64_t>(mark));
    }
    pending_ = &*found;
    ++pending_->users;
  }

  ~Use() {
    if (pending_ == nullptr) return;
    const std::scoped_lock lock(timeline_.mutex_);
    --pending_->users;
    if (reached_) timeline_.reached_.store(std::max(timeline_.reached_.load(), pending_->mark));
  }

  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

  Handle event() const { return pending_ != nullptr ? pending_->event.get() : nullptr; }
  void set_reached() { reached_ = true; }

 private:
  Timeline& timeline_;
  Pending* pending_ = nullptr;
  bool reached_ = false;
};

Owned Timeline::take_event() {
  std::unique_lock lock(mutex_);
  if (vacant_.empty() && pending_.size() >= kManyPending) {
    const MarkId oldest = pending_.front().mark;
    lock.unlock();
    wait(oldest, nanoseconds::zero());
    lock.lock();
  }
  while (!pending_.empty() && pending_.front().mark <= reached_.load() &&
         pending_.front().users == 0) {
    vacant_.push_back(std::move(pending_.front().event));
    pending_.pop_front();
  }
  lock.unlock();
  if (vacant_.empty()) return context_.create_event(false);
  Owned event = std::move(vacant_.back());
  vacant_.pop_back();
  return event;
}

MarkId Timeline::mark() {
  Owned event = take_event();
  context_.check(context_.driver().record_event(event.get(), stream_));
  const std::scoped_lock lock(mutex_);
  return pending_.emplace_back(Pending{MarkId{++marks_}, std::move(event)}).mark;
}

// Neither driver has a timed wait. Naps grow with the time spent, so a short wait ends promptly.
bool Timeline::poll_for(Handle event, nanoseconds limit) {
  const auto start = std::chrono::steady_clock::now();
  while (!context_.succeeded(context_.driver().poll_event(event), Failure::not_ready)) {
    const nanoseconds spent = std::chrono::steady_clock::now() - start;
    if (spent >= limit) return false;
    std::this_thread::sleep_for(std::min({spent / 8, kLongestNap, limit - spent}));
  }
  return true;
}

bool Timeline::wait(MarkId mark, std::optional<nanoseconds> limit) {
  context_.check_usable();
  if (mark <= reached_.load()) return true;
  Use use(*this, mark);
  if (use.event() == nullptr) return true;
  const Context::Scope scope(context_);
  if (!limit) {
    context_.check(context_.driver().wait_for_event(use.event()));
  } else if (!poll_for(use.event(), *limit)) {
    return false;
  }
  use.set_reached();
  return true;
}

void Timeline::lead(MarkId mark, Context& follower, Handle stream) {
  context_.check_usable();
  const Use use(*this, mark);
  if (use.event() != nullptr) follower.check(follower.driver().follow_event(stream, use.event()));
}

TimestampId Clock::timestamp() {
  if (!context_.driver().abilities().timing) {
    fail(ErrorCode::unsupported, "cannot profile on '{}': its driver cannot time events",
         context_.id());
  }
  if (vacant_.empty()) vacant_.push_back(events_.emplace_back(context_.create_event(true)).get());
  Handle event = vacant_.back();
  context_.check(context_.driver().record_event(event, stream_));
  vacant_.pop_back();
  return std::bit_cast<TimestampId>(event);
}

nanoseconds Clock::take(TimestampId timestamp) {
  auto* event = std::bit_cast<Handle>(timestamp);
  if (last_ != nullptr) {
    float milliseconds = 0;
    context_.check(context_.driver().time_between(last_, event, milliseconds));
    last_time_ +=
        std::chrono::round<nanoseconds>(std::chrono::duration<double, std::milli>(milliseconds));
    vacant_.push_back(last_);
  }
  last_ = event;
  return last_time_;
}

}  // namespace kiln::gpu

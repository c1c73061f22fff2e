#include "core/executor/queue.hpp"

#include <kiln/log.hpp>
#include <mutex>
#include <utility>
#include <vector>

#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

void call_back(const std::function<void()>& callback) noexcept {
  if (callback) attempt("releasing external memory", callback);
}

}  // namespace

bool attempt(std::string_view what, const std::function<void()>& action) noexcept {
  try {
    try {
      action();
      return true;
    } catch (const std::exception& error) {
      log_message(LogLevel::warning, fmt::format("{} failed: {}", what, error.what()));
    }
  } catch (...) {  // No std::exception, or the logger threw as well.
    return false;
  }
  return false;
}

Queue::Queue(std::shared_ptr<Device> device, const MemoryOptions& options)
    : device_(std::move(device)),
      staging_(*device_, MemoryKind::staging, {}),
      memory_(*device_, MemoryKind::device, options) {}

Queue::~Queue() {
  // A device that refuses twice is taken for lost, and a lost device runs nothing.
  const auto drain = [this] { device_->wait(device_->mark(), std::nullopt); };
  if (!attempt("finishing an executor's work", drain)) {
    attempt("finishing an executor's work again", drain);
  }
  for (const Retired& retired : retired_) {
    release(retired.resource);
    call_back(retired.callback);
  }
}

bool Queue::wait(MarkId mark, Deadline deadline) const {
  if (!deadline) return device_->wait(mark, std::nullopt);
  const std::chrono::nanoseconds left = *deadline - std::chrono::steady_clock::now();
  return device_->wait(mark, std::max(left, std::chrono::nanoseconds{0}));
}

void Queue::finish() {
  MarkId mark{};
  {
    const Guard guard(*this);
    mark = device_->mark();
    if (profiler_) profiler_->note_mark(mark);
  }
  wait(mark);
  const Guard release_what_is_due(*this);
}

void Queue::release_retired() noexcept {
  {
    const Guard guard(*this);
    if (retired_.empty()) return;
  }
  attempt("finishing an executor's work", [this] { finish(); });
}

bool Queue::is_idle() { return device_->wait(device_->mark(), std::chrono::nanoseconds{0}); }

void Queue::retire(const Resource& resource, std::function<void()> callback) noexcept {
  if (const auto* buffer = std::get_if<Buffer>(&resource)) retired_staging_bytes_ += buffer->size;
  retired_.push_back({resource, std::move(callback), std::nullopt});
}

std::unique_ptr<Profiler> Queue::exchange_profiler(std::unique_ptr<Profiler> profiler) {
  profiled_.store(profiler != nullptr, std::memory_order_relaxed);
  return std::exchange(profiler_, std::move(profiler));
}

std::size_t Queue::count_due() noexcept {
  std::size_t due = 0;
  try {
    if (!retired_.empty() && !retired_.back().mark) {
      const MarkId mark = device_->mark();
      for (auto it = retired_.rbegin(); it != retired_.rend() && !it->mark; ++it) it->mark = mark;
    }
    for (const Retired& retired : retired_) {
      if (!retired.mark || !device_->wait(*retired.mark, std::chrono::nanoseconds{0})) break;
      ++due;
    }
  } catch (const Error& error) {
    // The caller's own next use of the device reports the trouble.
    if (error.code() == ErrorCode::device_lost) return retired_.size();
  } catch (...) {
    return due;
  }
  return due;
}

void Queue::release(const Resource& resource) noexcept {
  if (const auto* slab = std::get_if<SlabId>(&resource)) {
    device_->release(*slab);
  } else if (const auto* image = std::get_if<ImageId>(&resource)) {
    device_->unload(*image);
  } else if (const auto* sequence = std::get_if<SequenceId>(&resource)) {
    device_->discard(*sequence);
  } else if (const auto* buffer = std::get_if<Buffer>(&resource)) {
    retired_staging_bytes_ -= buffer->size;
    staging_.free(*buffer);
  }
}

void Queue::unlock_and_call_back() noexcept {
  std::vector<std::function<void()>> callbacks;
  for (std::size_t due = count_due(); due > 0; --due) {
    Retired& retired = retired_.front();
    release(retired.resource);
    if (retired.callback) callbacks.push_back(std::exchange(retired.callback, nullptr));
    retired_.pop_front();
  }
  const Profiler::News news = profiler_ ? profiler_->collect() : Profiler::News{};
  mutex_.unlock();

  for (const std::function<void()>& callback : callbacks) call_back(callback);
  for (const ProfileEvent& event : news.events) news.hook->on_event(event);
}

}  // namespace kiln::detail

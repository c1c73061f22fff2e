// Threads of Kiln's own, and ways for any thread to wait.
#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace kiln::platform {

/// A thread with 8 MB of stack that takes none of the program's signals. It is joined with this
/// object, except in a forked child, where it does not exist.
class Thread {
 public:
  /// Debuggers show the first 15 characters of `name`. `body` must not throw. Throws out_of_memory
  /// if the system refuses another thread.
  Thread(const std::string& name, std::function<void()> body);
  ~Thread();
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;

 private:
  std::function<void()> body_;
  std::uint64_t generation_;
  pthread_t handle_{};
};

/// Sleeps while `word` holds `expected`, until wake_sleepers() or `limit`. It may return early.
void sleep_on(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
              std::optional<std::chrono::nanoseconds> limit = std::nullopt);

/// Wakes up to `count` threads that sleep on `word`, which the caller has just changed.
void wake_sleepers(const std::atomic<std::uint32_t>& word, int count);

/// Lets another runnable thread have this processor.
void yield_processor();

/// Tells the processor that this is one round of a busy wait.
inline void relax_processor() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

}  // namespace kiln::platform

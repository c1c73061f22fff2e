// What lets a forked child keep using Kiln, whatever other threads were doing at the fork.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>

namespace kiln::platform {

/// The order in which a thread may take locks: only ever a later rank than those it holds.
enum class LockRank : std::uint8_t { kernel, compiler, linker, executor, device, leaf };

/// What the owner of a mutex does during a fork, while the mutex is held. Neither may throw.
struct ForkHooks {
  std::function<void()> before;
  std::function<void()> in_child;
};

/// A mutex that fork() takes first, so the child finds it free and what it guards whole.
class ForkSafeMutex {
 public:
  explicit ForkSafeMutex(LockRank rank, ForkHooks hooks = {});
  ~ForkSafeMutex();
  ForkSafeMutex(const ForkSafeMutex&) = delete;
  ForkSafeMutex& operator=(const ForkSafeMutex&) = delete;

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
  LockRank rank_;
};

/// Grows by one in the child of each fork. Threads and drivers of an earlier generation are gone.
std::uint64_t fork_generation();

}  // namespace kiln::platform

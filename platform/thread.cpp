#include "platform/thread.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <system_error>
#include <utility>

#include "platform/fail.hpp"
#include "platform/fork.hpp"

namespace kiln::platform {
namespace {

constexpr std::size_t kStackBytes = std::size_t{8} << 20;
constexpr std::size_t kMaxNameLength = 15;

// Faults must reach the thread that caused them, and sampling profilers must see it.
sigset_t signals_of_the_program() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF}) {
    sigdelset(&signals, own);
  }
  return signals;
}

void* run_body(void* body) {
  (*static_cast<std::function<void()>*>(body))();
  return nullptr;
}

}  // namespace

Thread::Thread(const std::string& name, std::function<void()> body)
    : body_([short_name = name.substr(0, kMaxNameLength), body = std::move(body)] {
        pthread_setname_np(pthread_self(), short_name.c_str());
        body();
      }),
      generation_(fork_generation()) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);

  // A thread starts with its creator's mask, so no signal can slip in before it is blocked.
  const sigset_t blocked = signals_of_the_program();
  sigset_t previous;
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  const int error = pthread_create(&handle_, &attributes, run_body, &body_);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);

  if (error != 0) {
    fail(ErrorCode::out_of_memory, "cannot start thread '{}': {}", name,
         std::generic_category().message(error));
  }
}

Thread::~Thread() {
  if (generation_ == fork_generation()) pthread_join(handle_, nullptr);
}

void sleep_on(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
              std::optional<std::chrono::nanoseconds> limit) {
  timespec duration{};
  if (limit) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(*limit);
    duration = {seconds.count(), (*limit - seconds).count()};
  }
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, limit ? &duration : nullptr);
}

void wake_sleepers(const std::atomic<std::uint32_t>& word, int count) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, count);
}

void yield_processor() { sched_yield(); }

}  // namespace kiln::platform

#include "tests/standins/common/control.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <string_view>

#include "tests/standins/common/runtime.hpp"

namespace standin {

/// The runtime's records, with its lock held.
struct Books {
  static constexpr std::array kKinds = {"memory", "pinned",     "stream", "event",
                                        "graph",  "graph_exec", "module", "context"};

  Runtime& state = runtime();
  std::lock_guard<std::mutex> lock{state.mutex_};

  auto& calls() { return state.calls_; }
  auto& violations() { return state.violations_; }
  const char* failed_call() const { return state.failed_call_; }

  void fail_call(std::uint64_t nth, const char* name) {
    state.calls_until_failure_ = nth;
    state.name_to_fail_ = name != nullptr ? name : "";
    state.failed_call_ = nullptr;
  }

  std::uint64_t live(std::string_view kind) {
    if (kind == "memory" || kind == "pinned") return state.memory.count(kind == "pinned");
    return state.queues.count(kind) + state.vendor_live_[std::string(kind)];
  }
};

namespace {

const pid_t kProcess = getpid();

// A library's destructor function runs after the program's static objects have gone.
[[gnu::destructor]] void check_at_exit() {
  if (getpid() != kProcess) return;  // A forked child owns none of it.
  Books books;
  for (const char* kind : Books::kKinds) {
    if (const std::uint64_t count = books.live(kind); count != 0) {
      books.state.report(fmt::format("leaked {} of kind '{}'", count, kind));
    }
  }
  if (books.violations().empty()) return;
  fmt::print(stderr, "stand-in: failing the process for {} violations\n",
             books.violations().size());
  std::fflush(nullptr);
  _exit(kViolationExitCode);
}

}  // namespace
}  // namespace standin

using standin::Books;

std::uint64_t standin_calls(const char* name) {
  Books books;
  std::uint64_t total = 0;
  for (const auto& [called, count] : books.calls()) {
    if (name == nullptr || called == name) total += count;
  }
  return total;
}

const char* standin_call_summary() {
  thread_local std::string text;
  text.clear();
  Books books;
  for (const auto& [called, count] : books.calls()) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", called, count);
  }
  return text.c_str();
}

void standin_reset_calls() { Books().calls().clear(); }

void standin_fail_call(std::uint64_t nth, const char* name) { Books().fail_call(nth, name); }

const char* standin_failed_call() { return Books().failed_call(); }

void standin_lose_device(int ordinal) {
  Books().state.queues.set_error(ordinal, standin::Status::illegal_address);
}

void standin_revive_devices() { Books().state.queues.clear_errors(); }

void standin_hold_work(int held) { Books().state.queues.hold(held != 0); }

std::uint64_t standin_pending_work() { return Books().state.queues.pending(); }

std::uint64_t standin_live(const char* kind) {
  Books books;
  if (kind != nullptr) return books.live(kind);
  std::uint64_t total = 0;
  for (const char* each : Books::kKinds) total += books.live(each);
  return total;
}

const char* standin_take_violation() {
  thread_local std::string text;
  Books books;
  if (books.violations().empty()) return nullptr;
  text = std::move(books.violations().front());
  books.violations().pop_front();
  return text.c_str();
}

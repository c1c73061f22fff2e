// A stack of its own, for a GPU thread that must stop half way.
#pragma once

#include <csetjmp>

namespace standin::hip {

/// Only one thread may use fibers at a time, which the runtime's lock ensures.
class Fiber {
 public:
  /// `body` starts at the first resume(), and must never return.
  explicit Fiber(void (*body)());
  /// Does not unwind the stack.
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Runs the fiber until it suspends itself.
  void resume();
  void suspend();

 private:
  void (*body_)();
  void* stack_;
  bool started_ = false;
  std::jmp_buf inside_{};
  std::jmp_buf outside_{};
};

}  // namespace standin::hip

// swapcontext() makes a system call at each switch, so a context only starts a fiber, and
// _longjmp() does the rest. Its fortified form refuses to change stacks.
#undef _FORTIFY_SOURCE

#include "tests/standins/hip/fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <cstddef>

#include "tests/standins/common/status.hpp"

namespace standin::hip {
namespace {

// Unoptimised code has large frames. Pages cost nothing until they are touched.
constexpr std::size_t kStackBytes = 1 << 20;
constexpr std::size_t kGuardBytes = 1 << 16;

}  // namespace

Fiber::Fiber(void (*body)())
    : body_(body),
      stack_(mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
  if (stack_ == MAP_FAILED) violate(Status::out_of_resources, "no memory for a thread's stack");
  mprotect(stack_, kGuardBytes, PROT_NONE);
}

Fiber::~Fiber() { munmap(stack_, kStackBytes); }

void Fiber::resume() {
  if (_setjmp(outside_) != 0) return;
  if (started_) _longjmp(inside_, 1);
  started_ = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack_, .ss_size = kStackBytes};
  context.uc_link = nullptr;
  makecontext(&context, body_, 0);
  setcontext(&context);
}

void Fiber::suspend() {
  if (_setjmp(inside_) == 0) _longjmp(outside_, 1);
}

}  // namespace standin::hip

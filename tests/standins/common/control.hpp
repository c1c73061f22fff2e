// How a test steers and inspects a stand-in driver. Each stand-in exports these functions, and has
// its own state. Tests find them with dlopen and dlsym: see Control below.
//
// The environment, read when the stand-in is first used:
//   KILN_STANDIN_CHIP            "sm_90" (the CUDA default) or "gfx1100" (the HIP default).
//   KILN_STANDIN_DEVICES         How many devices there are; 1 by default. With 0, start-up fails.
//   KILN_STANDIN_SEED            Seeds the order of blocks and threads; 1 by default.
//   KILN_STANDIN_MEMORY_MB       Each device's memory; 256 by default.
//   KILN_STANDIN_DRIVER_VERSION  In the vendor's own form: 12040, or 60342134.
//   KILN_STANDIN_INIT_ERROR      The vendor's code that start-up returns: 34 is CUDA's stub.
//   KILN_STANDIN_HIDE            Exported names, with commas between, that dlsym does not find.
//
// A violation is a misuse that a real driver might forgive, or a fault in a kernel. Each is printed
// at once. At exit, one that no test took, or a leak, ends the process with kViolationExitCode.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
extern "C" {

/// Calls of an entry point, by its exported name such as "cuMemAlloc_v2". Null counts all.
std::uint64_t standin_calls(const char* name);
/// Every "name=count" that is not 0, sorted, with spaces between. Valid until the thread asks
/// again.
const char* standin_call_summary();
void standin_reset_calls();

/// Makes the `nth` call from now, counted from 1, fail once and do nothing. Only calls of `name`
/// count, unless it is null. An `nth` of 0 disarms. The error is "out of memory" from calls that
/// allocate, and else "unknown"; neither lasts. A call that gives something back (a free, a pop of
/// the context, the end of a capture) reports the error but still acts, as no caller could recover.
void standin_fail_call(std::uint64_t nth, const char* name);
/// The name of the call that failed since standin_fail_call(), or null.
const char* standin_failed_call();

/// From now, the device's work is dropped and calls on it return "illegal address". Calls that give
/// something back still act.
void standin_lose_device(int ordinal);
/// Ends every device's lasting error, so that one process can hold several tests of them.
void standin_revive_devices();

/// While held, polling never runs queued work. A blocking wait still does.
void standin_hold_work(int held);
/// Commands that are queued and have not run, on all streams.
std::uint64_t standin_pending_work();

/// Live resources of a kind: "memory", "pinned", "stream", "event", "graph", "graph_exec", "module"
/// or "context". Null counts all.
std::uint64_t standin_live(const char* kind);

/// Removes the oldest violation and returns its text, or null. Valid until the thread asks again.
const char* standin_take_violation();

}  // extern "C"
#pragma GCC visibility pop

namespace standin {

inline constexpr int kViolationExitCode = 86;

/// The functions above, in the stand-in that the ordinary library search finds.
class Control {
  void* library_;

 public:
  /// `library` is a name such as "libcuda.so.1".
  explicit Control(const char* library) : library_(dlopen(library, RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) throw std::runtime_error(std::string("cannot load ") + library);
  }

  /// Any exported function, such as one of the driver's own.
  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(library_, name);
    if (address == nullptr) throw std::runtime_error(std::string("the stand-in lacks ") + name);
    return reinterpret_cast<Function*>(address);
  }

#define STANDIN_FIND(name) find<decltype(standin_##name)>("standin_" #name)
  std::uint64_t calls(const char* name = nullptr) const { return STANDIN_FIND(calls)(name); }
  std::string call_summary() const { return STANDIN_FIND(call_summary)(); }
  void reset_calls() const { STANDIN_FIND(reset_calls)(); }
  void fail_call(std::uint64_t nth, const char* name = nullptr) const {
    STANDIN_FIND(fail_call)(nth, name);
  }
  /// Empty if none failed.
  std::string failed_call() const { return text(STANDIN_FIND(failed_call)()); }
  void lose_device(int ordinal = 0) const { STANDIN_FIND(lose_device)(ordinal); }
  void revive_devices() const { STANDIN_FIND(revive_devices)(); }
  void hold_work(bool held) const { STANDIN_FIND(hold_work)(held ? 1 : 0); }
  std::uint64_t pending_work() const { return STANDIN_FIND(pending_work)(); }
  std::uint64_t live(const char* kind = nullptr) const { return STANDIN_FIND(live)(kind); }
  /// All of them, one a line. Empty if there is none.
  std::string take_violations() const {
    std::string all;
    while (const char* one = STANDIN_FIND(take_violation)()) all.append(one).append("\n");
    return all;
  }
#undef STANDIN_FIND

 private:
  static std::string text(const char* pointer) { return pointer != nullptr ? pointer : ""; }
};

}  // namespace standin

// What the stand-in drivers share: one lock, the memory, the queues, and the books that the control
// interface reads. A vendor's entry point wraps its body in Runtime::call().
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "tests/standins/common/memory.hpp"
#include "tests/standins/common/order.hpp"
#include "tests/standins/common/queues.hpp"
#include "tests/standins/common/settings.hpp"
#include "tests/standins/common/status.hpp"

namespace standin {

/// How a planted failure treats a call.
enum class CallKind {
  plain,      ///< It does nothing and returns unknown.
  allocates,  ///< It does nothing and returns out_of_memory.
  releases,   ///< It acts, and returns unknown. Its body must not call check_alive() first.
};

enum class Direction { host_to_device, device_to_host, device_to_device, inferred };

/// Everything but call() needs the lock, which call() holds for its body and any work that it runs.
class Runtime {
 public:
  /// Counts the call, applies a planted failure, and runs `body`, which may throw Failure.
  /// `name` is the exported symbol, and must outlive the process.
  Status call(const char* name, CallKind kind, const std::function<void()>& body);

  /// Refuses with the device's lasting error, if it has one.
  void check_alive(int device) const;
  /// Records a violation without ending the call.
  void report(const std::string& violation);
  /// Counts a vendor's own resources, "module" and "context", for the check of leaks.
  void add_live(const std::string& kind, int change) { vendor_live_[kind] += change; }
  /// A different order for each launch, the same on each run with one seed.
  Order next_order() { return Order(seeds_.next()); }

  /// Queues a copy. As in real drivers, a pageable source is read at once, and a copy to pageable
  /// memory waits; pinned memory is touched only when the copy runs.
  void copy(int device, Handle stream, std::uint64_t to, std::uint64_t from, std::uint64_t bytes,
            Direction direction);
  /// Queues the filling of `count` elements of `width` bytes with the low bytes of `value`.
  void fill(int device, Handle stream, std::uint64_t to, std::uint32_t value, unsigned width,
            std::uint64_t count);

  Memory memory;
  Queues queues;

 private:
  friend struct Books;  // The control interface.

  std::mutex mutex_;
  Order seeds_{settings().seed};
  std::map<std::string, std::uint64_t, std::less<>> calls_;
  std::map<std::string, std::int64_t> vendor_live_;
  std::deque<std::string> violations_;
  std::uint64_t calls_until_failure_ = 0;
  std::string name_to_fail_;
  const char* failed_call_ = nullptr;
};

/// This library's one runtime. It is never destroyed, so it serves static destructors too.
Runtime& runtime();

}  // namespace standin

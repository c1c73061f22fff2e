// One GPU, held open: it turns the driver's failures into errors, and remembers a lost device.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "backends/gpu/driver.hpp"

namespace kiln::gpu {

class Context;

/// Gives one of the driver's objects back. It never throws.
struct Releaser {
  Context* context = nullptr;
  Status (Driver::*release)(Handle) const = nullptr;

  void operator()(Handle handle) const noexcept;
};

using Owned = std::unique_ptr<void, Releaser>;

/// Any thread may use it. Calls to the driver need a Scope.
class Context {
 public:
  /// Makes the device the calling thread's current one, and then restores what was.
  class Scope {
   public:
    /// Throws as check_usable() does.
    explicit Scope(Context& context);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Context& context_;
    Visit visit_;
  };

  Context(const Driver& driver, Chip chip);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Driver& driver() const { return driver_; }
  const Chip& chip() const { return chip_; }
  const std::string& id() const { return chip_.info.id; }

  /// Throws device_lost if the device was lost, or this is a forked child.
  void check_usable() const;

  void check(const Status& status) {
    if (!status.ok()) raise(status, driver_.acknowledge(status.code));
  }
  /// Like check(), but returns false for the failure that is `expected`.
  bool succeeded(const Status& status, Failure expected);

  /// Null if there is too little memory.
  Owned try_allocate(std::uint64_t bytes, MemoryKind kind);
  Owned allocate(std::uint64_t bytes, MemoryKind kind);
  Owned create_stream();
  Owned create_event(bool timed);

  /// For destructors: calls the driver even if the device is lost, and never in a forked child.
  void call_at_end(Status (Driver::*function)(Handle) const, Handle handle) noexcept;

 private:
  [[noreturn]] void raise(const Status& status, Failure failure);
  bool tolerate(const Status& status) const noexcept;
  void leave(const Visit& visit) const noexcept;

  const Driver& driver_;
  Chip chip_;
  std::uint64_t generation_;
  Session session_;
  std::atomic_flag loss_claimed_;
  Status loss_;  // Written once, before `lost_` is set.
  std::atomic<bool> lost_{false};
};

}  // namespace kiln::gpu

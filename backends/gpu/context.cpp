#include "backends/gpu/context.hpp"

#include <utility>

#include "backends/gpu/requests.hpp"
#include "platform/fail.hpp"
#include "platform/fork.hpp"

namespace kiln::gpu {
namespace {

[[noreturn]] void fail_as_lost(const Context& context, const Status& cause) {
  fail(ErrorCode::device_lost, "'{}' is lost until the process restarts: {}", context.id(),
       describe_failure(context.driver(), cause));
}

}  // namespace

std::string describe_failure(const Driver& driver, const Status& status) {
  const char* name = driver.error_name(status.code);
  return fmt::format("{} failed with {} ({})", status.call,
                     name != nullptr ? name : "an unnamed error", status.code);
}

void check_available(const Driver& driver, const Status& status) {
  if (status.ok()) return;
  driver.acknowledge(status.code);
  fail(ErrorCode::device_unavailable, "{}", describe_failure(driver, status));
}

void Releaser::operator()(Handle handle) const noexcept { context->call_at_end(release, handle); }

Context::Scope::Scope(Context& context) : context_(context) {
  context.check_usable();
  context.check(context.driver_.enter(context.session_, visit_));
}

Context::Scope::~Scope() { context_.leave(visit_); }

Context::Context(const Driver& driver, Chip chip)
    : driver_(driver), chip_(std::move(chip)), generation_(platform::fork_generation()) {
  const Status status = driver_.open(chip_.info.ordinal, session_);
  if (status.ok()) return;
  if (driver_.acknowledge(status.code) == Failure::lost) fail_as_lost(*this, status);
  fail(ErrorCode::device_unavailable, "cannot open '{}': {}", id(),
       describe_failure(driver_, status));
}

Context::~Context() {
  if (generation_ == platform::fork_generation()) tolerate(driver_.close(session_));
}

void Context::check_usable() const {
  if (generation_ != platform::fork_generation()) refuse_forked(id());
  if (lost_.load(std::memory_order_acquire)) fail_as_lost(*this, loss_);
}

void Context::raise(const Status& status, Failure failure) {
  if (failure == Failure::lost) {
    if (!loss_claimed_.test_and_set()) {
      loss_ = status;
      lost_.store(true, std::memory_order_release);
    }
    fail_as_lost(*this, status);
  }
  fail(failure == Failure::out_of_memory ? ErrorCode::out_of_memory : ErrorCode::internal,
       "on '{}', {}", id(), describe_failure(driver_, status));
}

bool Context::succeeded(const Status& status, Failure expected) {
  if (status.ok()) return true;
  const Failure failure = driver_.acknowledge(status.code);
  if (failure != expected) raise(status, failure);
  return false;
}

Owned Context::try_allocate(std::uint64_t bytes, MemoryKind kind) {
  const bool pinned = kind == MemoryKind::staging;
  Handle memory = nullptr;
  const Status status =
      pinned ? driver_.allocate_pinned(memory, bytes) : driver_.allocate_device(memory, bytes);
  if (!succeeded(status, Failure::out_of_memory)) return nullptr;
  return {memory, {this, pinned ? &Driver::free_pinned : &Driver::free_device}};
}

Owned Context::allocate(std::uint64_t bytes, MemoryKind kind) {
  Owned memory = try_allocate(bytes, kind);
  if (!memory) {
    fail(ErrorCode::out_of_memory, "'{}' has no room for {} bytes that launches need", id(), bytes);
  }
  return memory;
}

Owned Context::create_stream() {
  Handle stream = nullptr;
  check(driver_.create_stream(stream));
  return {stream, {this, &Driver::destroy_stream}};
}

Owned Context::create_event(bool timed) {
  Handle event = nullptr;
  check(driver_.create_event(event, timed));
  return {event, {this, &Driver::destroy_event}};
}

bool Context::tolerate(const Status& status) const noexcept {
  if (!status.ok()) driver_.acknowledge(status.code);
  return status.ok();
}

// Nobody can be told of a failure to enter here, so that gets a second try. The function
// does not: an object that it did free may already be another's.
void Context::call_at_end(Status (Driver::*function)(Handle) const, Handle handle) noexcept {
  if (generation_ != platform::fork_generation()) return;
  Visit visit;
  const auto enter = [&] { return tolerate(driver_.enter(session_, visit)); };
  const bool entered = enter();
  if (!entered && !enter()) return;
  tolerate((driver_.*function)(handle));
  leave(visit);
}

void Context::leave(const Visit& visit) const noexcept {
  if (visit.switched) tolerate(driver_.leave(visit));
}

}  // namespace kiln::gpu

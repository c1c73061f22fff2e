#include "tests/core/remote_like_device.hpp"

#include <gtest/gtest.h>

#include <kiln/error.hpp>

namespace kiln::test {
namespace {

template <class Id>
std::uint64_t name_of(Id id) {
  return static_cast<std::uint64_t>(id);
}

std::set<std::uint64_t> uses_of(const Command& command) {
  if (const auto* copy = std::get_if<CopyCommand>(&command)) {
    return {name_of(copy->to.slab), name_of(copy->from.slab)};
  }
  if (const auto* zero = std::get_if<ZeroCommand>(&command)) return {name_of(zero->to.slab)};
  const auto& launch = std::get<LaunchCommand>(command);
  std::set<std::uint64_t> uses{name_of(launch.image)};
  for (const Binding& binding : launch.bindings) uses.insert(name_of(binding.location.slab));
  return uses;
}

class RemoteLikeBackend : public Backend {
 public:
  std::vector<DeviceInfo> devices() override { return {RemoteLikeDevice().info()}; }
  std::shared_ptr<Device> open(std::string_view /*address*/,
                               const ExecutorOptions& /*options*/) override {
    return std::make_shared<RemoteLikeDevice>();
  }
};

}  // namespace

void register_remote_like_backend() {
  static std::once_flag once;
  std::call_once(once,
                 [] { register_backend("remote_like", std::make_shared<RemoteLikeBackend>()); });
}

RemoteLikeDevice::RemoteLikeDevice(std::shared_ptr<Controls> controls)
    : controls_(std::move(controls)) {
  info_.id = "remote_like";
  info_.preference = 1;
  info_.kernels_reach_staging = false;
  info_.commits_on_touch = false;
}

RemoteLikeDevice::~RemoteLikeDevice() {
  EXPECT_TRUE(work_.empty() || controls_->lost) << "a busy device was destroyed";
  EXPECT_EQ(slabs_.size() + images_.size() + sequences_.size(), 0U) << "resources were leaked";
}

void RemoteLikeDevice::hold(bool strict) {
  const std::scoped_lock lock(mutex_);
  held_ = true;
  strict_ = strict;
}

void RemoteLikeDevice::resume() {
  const std::scoped_lock lock(mutex_);
  held_ = false;
  run_marked();
  changed_.notify_all();
}

void RemoteLikeDevice::await_blocked_wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return blocked_; });
}

std::size_t RemoteLikeDevice::loaded_images() {
  const std::scoped_lock lock(mutex_);
  return images_.size();
}

std::unique_lock<std::mutex> RemoteLikeDevice::enter() {
  std::unique_lock lock(mutex_);
  if (controls_->lost) throw Error(ErrorCode::device_lost, "the device is lost");
  if (controls_->calls++ == controls_->failing_call) throw Error(ErrorCode::io, "injected fault");
  return lock;
}

void RemoteLikeDevice::queue(Work work) { work_.push_back(std::move(work)); }

void RemoteLikeDevice::run_marked() {
  for (; !held_ && done_ < marked_; ++done_) {
    work_.front().run();
    work_.pop_front();
  }
  cpu_->wait(cpu_->mark(), std::nullopt);
}

void RemoteLikeDevice::forget(Names& live, std::uint64_t name) {
  EXPECT_EQ(live.erase(name), 1U) << "released twice";
  if (controls_->lost) return;
  for (const Work& work : work_) {
    EXPECT_FALSE(work.uses.contains(name)) << "released while queued work uses it";
  }
}

std::optional<Slab> RemoteLikeDevice::reserve(std::uint64_t bytes, MemoryKind kind) {
  const auto lock = enter();
  std::optional<Slab> slab = cpu_->reserve(bytes, kind);
  if (!slab) return slab;
  std::fill_n(slab->host, std::min<std::uint64_t>(bytes, 1U << 16U), std::byte{0xAB});
  slabs_.insert(name_of(slab->id));
  if (kind == MemoryKind::device && !controls_->show_memory) slab->host = nullptr;
  return slab;
}

Slab RemoteLikeDevice::borrow(void* address, std::uint64_t bytes) {
  const auto lock = enter();
  Slab slab = cpu_->borrow(address, bytes);
  slabs_.insert(name_of(slab.id));
  if (!controls_->show_memory) slab.host = nullptr;
  return slab;
}

void RemoteLikeDevice::release(SlabId slab) noexcept {
  const std::scoped_lock lock(mutex_);
  forget(slabs_, name_of(slab));
  cpu_->release(slab);
}

ImageId RemoteLikeDevice::load(const Image& image) {
  const auto lock = enter();
  const ImageId id = cpu_->load(image);
  images_.insert(name_of(id));
  return id;
}

void RemoteLikeDevice::unload(ImageId image) noexcept {
  const std::scoped_lock lock(mutex_);
  forget(images_, name_of(image));
  cpu_->unload(image);
}

void RemoteLikeDevice::submit(const Command& command) {
  const auto lock = enter();
  const auto* launch = std::get_if<LaunchCommand>(&command);
  if (launch == nullptr) {
    queue({[this, command] { cpu_->submit(command); }, uses_of(command)});
    return;
  }
  queue({[this, copy = *launch,
          arguments = std::vector(launch->arguments.begin(), launch->arguments.end()),
          bindings = std::vector(launch->bindings.begin(), launch->bindings.end())] {
           cpu_->submit(
               LaunchCommand{copy.image, copy.entry, copy.rank, arguments, bindings, copy.count});
         },
         uses_of(command)});
}

SequenceId RemoteLikeDevice::record(std::span<const Command> commands) {
  const auto lock = enter();
  const std::uint64_t name = cpu_sequences_.size();
  cpu_sequences_.push_back(cpu_->record(commands));
  Names& uses = sequence_uses_.emplace_back(Names{name});
  for (const Command& command : commands) uses.merge(uses_of(command));
  sequences_.insert(name);
  return SequenceId{name};
}

void RemoteLikeDevice::replay(SequenceId sequence) {
  const auto lock = enter();
  queue({[this, id = cpu_sequences_[name_of(sequence)]] { cpu_->replay(id); },
         sequence_uses_[name_of(sequence)]});
}

void RemoteLikeDevice::discard(SequenceId sequence) noexcept {
  const std::scoped_lock lock(mutex_);
  forget(sequences_, name_of(sequence));
  cpu_->discard(cpu_sequences_[name_of(sequence)]);
}

MarkId RemoteLikeDevice::mark() {
  const auto lock = enter();
  marked_ = done_ + work_.size();
  run_marked();
  return MarkId{marked_};
}

bool RemoteLikeDevice::wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) {
  auto lock = enter();
  if (limit || done_ >= name_of(mark)) return done_ >= name_of(mark);
  if (strict_) {
    blocked_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !held_; });
  }
  held_ = false;
  run_marked();
  return true;
}

TimestampId RemoteLikeDevice::timestamp() {
  const auto lock = enter();
  auto& slot = cpu_timestamps_.emplace_back();
  queue({[this, &slot] { slot = cpu_->timestamp(); }, {}});
  return TimestampId{cpu_timestamps_.size() - 1};
}

std::chrono::nanoseconds RemoteLikeDevice::take_timestamp(TimestampId timestamp) {
  const auto lock = enter();
  const auto reading = std::exchange(cpu_timestamps_[name_of(timestamp)], std::nullopt);
  EXPECT_TRUE(reading) << "a timestamp was taken early, or twice";
  return reading ? cpu_->take_timestamp(*reading) : std::chrono::nanoseconds{0};
}

}  // namespace kiln::test

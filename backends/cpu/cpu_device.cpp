#include "backends/cpu/cpu_device.hpp"

#include <algorithm>
#include <cstring>
#include <kiln/kernel/abi.hpp>
#include <utility>

#include "device_api/records.hpp"
#include "image/argument_layout.hpp"
#include "platform/fail.hpp"

namespace kiln::cpu {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

constexpr std::uint64_t kStaggeredSlabBytes = std::uint64_t{8} << 20U;
constexpr std::uint64_t kStaggerBytes = 85 * Device::kSlabAlignment;
constexpr std::uint64_t kStaggers = 12;

std::size_t argument_words(const Command& command) {
  const auto* launch = std::get_if<LaunchCommand>(&command);
  return launch != nullptr ? (launch->arguments.size() + kWordBytes - 1) / kWordBytes : 0;
}

std::string join(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

}  // namespace

CpuDevice::CpuDevice(DeviceInfo info, const QueueOptions& options, std::uint64_t capacity_bytes)
    : info_(std::move(info)),
      capacity_bytes_(capacity_bytes),
      arguments_(kMaxArgumentBytes / kWordBytes),
      queue_(options) {}

// Within huge pages, tensors that all began at a page's start would keep meeting in the same cache
// sets and memory banks.
std::uint64_t CpuDevice::next_stagger() { return (staggered_slabs_++ % kStaggers) * kStaggerBytes; }

std::optional<Slab> CpuDevice::reserve(std::uint64_t bytes, MemoryKind kind) {
  const bool lazy = kind == MemoryKind::lazy;
  if (!lazy && bytes > capacity_bytes_ - std::min(reserved_bytes_, capacity_bytes_)) {
    return std::nullopt;
  }
  const std::uint64_t stagger = bytes >= kStaggeredSlabBytes ? next_stagger() : 0;
  Mapping mapping = lazy ? map_lazily(bytes + stagger) : map_pages(bytes + stagger);
  if (!mapping) return std::nullopt;
  std::byte* base = mapping.get() + stagger;
  const std::size_t counted_bytes = lazy ? 0 : mapping.get_deleter().bytes;
  const SlabId id = keep(slabs_, SlabRecord{base, std::move(mapping), counted_bytes});
  reserved_bytes_ += counted_bytes;
  return Slab{id, reinterpret_cast<std::uintptr_t>(base), base};
}

Slab CpuDevice::borrow(void* address, std::uint64_t /*bytes*/) {
  auto* base = static_cast<std::byte*>(address);
  return {keep(slabs_, SlabRecord{base}), reinterpret_cast<std::uintptr_t>(base), base};
}

void CpuDevice::release(SlabId slab) noexcept {
  if (const auto node = slabs_.extract(slab)) {
    reserved_bytes_ -= node.mapped()->counted_bytes;
  }
}

std::uint64_t CpuDevice::scratch_bytes() const {
  return queue_.scheduler()->scatter().held_bytes();
}

void CpuDevice::check_fits(const Target& target) const {
  const auto has_feature = [&](const std::string& feature) {
    return std::ranges::count(info_.features, feature) != 0;
  };
  if (std::ranges::count(info_.targets, target.name) == 0 ||
      !std::ranges::all_of(target.features, has_feature)) {
    fail(ErrorCode::unsupported, "an image for {} cannot run on '{}', which runs {} with {}",
         target.to_string(), info_.id, join(info_.targets), join(info_.features));
  }
}

ImageId CpuDevice::load(const Image& image) {
  check_fits(image.target);
  ImageRecord record{platform::Library::from_bytes(image.code, image.debug),
                     std::vector<LoadedEntry>(image.entries.size())};
  for (std::size_t position = 0; position < image.entries.size(); ++position) {
    const Entry& entry = image.entries[position];
    const auto* code =
        static_cast<const device_abi::CpuEntry*>(record.library.find(entry.symbol.c_str()));
    if (code == nullptr || code->run == nullptr || code->partial_bytes % kWordBytes != 0 ||
        (code->partial_bytes != 0 && code->finish == nullptr) ||
        code->accumulated_view_count > device_abi::kMaxAccumulatedViews) {
      fail(ErrorCode::invalid_file, "the image has no valid entry '{}' for kernel '{}'",
           entry.symbol, entry.kernel);
    }
    record.entries[position].code = *code;
    record.entries[position].partials.resize(code->partial_bytes / kWordBytes * kMaxChunks);
  }
  return keep(images_, std::move(record));
}

void CpuDevice::unload(ImageId image) noexcept { images_.erase(image); }

std::byte* CpuDevice::address_of(const Location& location) {
  if (location.slab == SlabId{}) return nullptr;
  return record_of<const SlabRecord>(location.slab)->base + location.offset;
}

// Writes the finished argument block to `arguments`.
Task CpuDevice::resolve_launch(const LaunchCommand& launch, std::uint64_t* arguments) const {
  std::vector<LoadedEntry>& entries = record_of<ImageRecord>(launch.image)->entries;
  const std::size_t bytes = launch.arguments.size();
  if (launch.entry >= entries.size() || launch.rank < 0 || launch.rank > device_abi::kMaxRank ||
      bytes < sizeof(device_abi::LaunchHeader) || bytes > kMaxArgumentBytes) {
    fail(ErrorCode::invalid_argument,
         "cannot launch entry {} of {} with rank {} and {} bytes of arguments", launch.entry,
         entries.size(), launch.rank, bytes);
  }
  auto* block = static_cast<std::byte*>(std::memcpy(arguments, launch.arguments.data(), bytes));
  for (const Binding& binding : launch.bindings) {
    if (binding.argument_offset > bytes - kWordBytes) {
      fail(ErrorCode::invalid_argument, "a binding at byte {} is outside {} bytes of arguments",
           binding.argument_offset, bytes);
    }
    const std::uint64_t address = reinterpret_cast<std::uintptr_t>(address_of(binding.location));
    std::memcpy(block + binding.argument_offset, &address, kWordBytes);
  }

  Task task{.kind = Task::Kind::launch, .entry = &entries[launch.entry], .source = arguments};
  const std::uint64_t* extents =
      arguments + (offsetof(device_abi::LaunchHeader, extent) / kWordBytes);
  for (int axis = 0; axis < launch.rank; ++axis) {
    task.row_items = static_cast<std::int64_t>(extents[axis]);
    if (task.row_items < 0 || __builtin_mul_overflow(task.last, task.row_items, &task.last)) {
      fail(ErrorCode::invalid_argument, "a range cannot have extent {} on axis {}", task.row_items,
           axis);
    }
  }
  if (launch.count) {
    task.boxes = reinterpret_cast<const std::uint32_t*>(address_of(launch.count->location));
  } else if (task.entry->code.stencil_bytes != 0 && task.items() > 0) {
    task.tiling = tile_launch(task.entry->code, {extents, static_cast<std::size_t>(launch.rank)},
                              queue_.options().core_cache_bytes);
  }
  return task;
}

Task CpuDevice::resolve(const Command& command, std::uint64_t* arguments) const {
  if (const auto* launch = std::get_if<LaunchCommand>(&command)) {
    return resolve_launch(*launch, arguments);
  }
  if (const auto* copy = std::get_if<CopyCommand>(&command)) {
    return {.kind = Task::Kind::copy,
            .last = static_cast<std::int64_t>(copy->bytes),
            .source = address_of(copy->from),
            .target = address_of(copy->to)};
  }
  const auto& zero = std::get<ZeroCommand>(command);
  return {.kind = Task::Kind::zero,
          .last = static_cast<std::int64_t>(zero.bytes),
          .target = address_of(zero.to)};
}

void CpuDevice::submit(const Command& command) {
  const Task task = resolve(command, arguments_.data());
  if (task.items() > 0) queue_.submit(task, argument_words(command));
}

SequenceId CpuDevice::record(std::span<const Command> commands) {
  SequenceRecord sequence;
  std::size_t words = 0;
  for (const Command& command : commands) words += argument_words(command);
  sequence.arguments.resize(words);
  std::uint64_t* arguments = sequence.arguments.data();
  for (const Command& command : commands) {
    const Task task = resolve(command, arguments);
    if (task.items() > 0) sequence.tasks.push_back(task);
    arguments += argument_words(command);
  }
  return keep(sequences_, std::move(sequence));
}

void CpuDevice::replay(SequenceId sequence) {
  for (const Task& task : record_of<const SequenceRecord>(sequence)->tasks) {
    queue_.submit(task);
  }
}

void CpuDevice::discard(SequenceId sequence) noexcept { sequences_.erase(sequence); }

MarkId CpuDevice::mark() { return MarkId{queue_.scheduler()->pushed()}; }

bool CpuDevice::wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) {
  Scheduler& scheduler = *queue_.scheduler();
  const auto count = static_cast<std::uint64_t>(mark);
  if (!limit) scheduler.work_until(count);
  const bool reached = !limit || scheduler.watch_until(count, *limit);
  if (reached && lost_.load()) {
    fail(ErrorCode::device_lost, "'{}' followed a device that failed: {}", info_.id, lost_reason_);
  }
  return reached;
}

void CpuDevice::follow(const std::shared_ptr<Device>& other, MarkId mark) {
  if (other.get() == this || other->wait(mark, std::chrono::nanoseconds::zero())) return;
  auto callback = std::make_unique<Callback>();
  if (const auto* peer = dynamic_cast<const CpuDevice*>(other.get())) {
    // Holding the device itself could leave a worker to destroy it, and to join its threads.
    *callback = [scheduler = peer->queue_.scheduler(), mark] {
      scheduler->work_until(static_cast<std::uint64_t>(mark));
    };
  } else {
    *callback = [this, other, mark] { wait_for_foreign(*other, mark); };
  }
  queue_.submit({.kind = Task::Kind::call, .target = callback.release()});
}

void CpuDevice::wait_for_foreign(Device& other, MarkId mark) noexcept {
  try {
    other.wait(mark, std::nullopt);
  } catch (const std::exception& error) {
    if (lost_.load()) return;
    lost_reason_ = error.what();
    lost_.store(true);
  }
}

TimestampId CpuDevice::timestamp() {
  if (vacant_timestamps_.empty()) {
    vacant_timestamps_.push_back(id_of<TimestampId>(&timestamps_.emplace_back()));
  }
  const TimestampId id = vacant_timestamps_.back();
  queue_.submit({.kind = Task::Kind::timestamp, .target = record_of<Clock::time_point>(id)});
  vacant_timestamps_.pop_back();
  return id;
}

std::chrono::nanoseconds CpuDevice::take_timestamp(TimestampId timestamp) {
  vacant_timestamps_.push_back(timestamp);
  return record_of<const Clock::time_point>(timestamp)->time_since_epoch();
}

void CpuDevice::submit_host_tasks(const HostTasks& tasks) {
  if (tasks.count > 0)
    queue_.submit({.kind = Task::Kind::host, .last = tasks.count, .source = &tasks});
}

}  // namespace kiln::cpu

#include "backends/gpu/gpu_device.hpp"

#include <bit>
#include <utility>

#include "device_api/records.hpp"
#include "image/argument_layout.hpp"
#include "image/gpu_abi.hpp"
#include "platform/fail.hpp"

namespace kiln::gpu {
namespace {

// Both vendors give these two numbers to the default stream and to each thread's own.
constexpr std::uintptr_t kLegacyStream = 1;
constexpr std::uintptr_t kPerThreadStream = 2;

bool is_per_thread(Handle stream) {
  return reinterpret_cast<std::uintptr_t>(stream) == kPerThreadStream;
}

// Older HIP knows the default stream only as null.
Handle normalise(Handle stream) {
  return reinterpret_cast<std::uintptr_t>(stream) == kLegacyStream ? nullptr : stream;
}

Owned create_stream_unless_given(Context& context, const ExecutorOptions& options) {
  if (options.stream && is_per_thread(*options.stream)) {
    fail(ErrorCode::invalid_argument,
         "'{}' cannot queue on the per-thread stream, which is another stream on each thread",
         context.id());
  }
  if (options.stream) return nullptr;
  const Context::Scope scope(context);
  return context.create_stream();
}

}  // namespace

GpuDevice::GpuDevice(const Driver& driver, Chip chip, const ExecutorOptions& options)
    : context_(driver, std::move(chip)),
      repeatable_(options.repeatable),
      own_stream_(create_stream_unless_given(context_, options)),
      stream_(normalise(options.stream.value_or(own_stream_.get()))),
      stream_is_shared_(options.stream.has_value()),
      arguments_(kMaxArgumentBytes) {}

// The caller has waited, unless its wait failed.
GpuDevice::~GpuDevice() { context_.call_at_end(&Driver::wait_for_stream, stream_); }

std::optional<Slab> GpuDevice::reserve(std::uint64_t bytes, MemoryKind kind) {
  const Context::Scope scope(context_);
  Owned memory = context_.try_allocate(std::max<std::uint64_t>(bytes, 1), kind);
  if (!memory) return std::nullopt;
  auto* base = static_cast<std::byte*>(memory.get());
  return Slab{keep(slabs_, SlabRecord{base, std::move(memory)}),
              reinterpret_cast<std::uintptr_t>(base), kind == MemoryKind::staging ? base : nullptr};
}

// A kernel that touches plain host memory loses a CUDA device, and ends a HIP process.
Slab GpuDevice::borrow(void* address, std::uint64_t /*bytes*/) {
  const Context::Scope scope(context_);
  if (context_.driver().abilities().pointer_queries && !context_.chip().reaches_host_memory) {
    bool known = false;
    context_.check(context_.driver().knows_address(address, known));
    if (!known) {
      fail(ErrorCode::invalid_argument,
           "'{}' cannot reach address {}, which its driver did not allocate; use upload() for host "
           "memory",
           context_.id(), address);
    }
  }
  return {keep(slabs_, SlabRecord{static_cast<std::byte*>(address)}),
          reinterpret_cast<std::uintptr_t>(address), nullptr};
}

void GpuDevice::release(SlabId slab) noexcept { slabs_.erase(slab); }

ImageId GpuDevice::load(const Image& image) {
  const Context::Scope scope(context_);
  return keep(images_, load_image(context_, image, repeatable_));
}

void GpuDevice::unload(ImageId image) noexcept { images_.erase(image); }

void GpuDevice::submit(const Command& command) {
  const Context::Scope scope(context_);
  end_.reset();
  if (const auto* unresolved = std::get_if<LaunchCommand>(&command)) {
    Launch launch = resolve(*unresolved, arguments_);
    if (!device_abi::passes_by_value(launch.arguments.size())) {
      launch.device_arguments = uploader_.place_arguments(launch.arguments);
    }
    enqueue(context_, launch, stream_);
  } else if (const auto* copy = std::get_if<CopyCommand>(&command)) {
    enqueue(context_, *copy, stream_);
  } else {
    enqueue(context_, std::get<ZeroCommand>(command), stream_);
  }
}

SequenceId GpuDevice::record(std::span<const Command> commands) {
  const Context::Scope scope(context_);
  return keep(sequences_, Sequence(context_, commands));
}

void GpuDevice::replay(SequenceId sequence) {
  const Context::Scope scope(context_);
  end_.reset();
  std::bit_cast<Sequence*>(sequence)->replay(uploader_, stream_);
}

void GpuDevice::discard(SequenceId sequence) noexcept { sequences_.erase(sequence); }

MarkId GpuDevice::mark() {
  if (!end_ || stream_is_shared_) {
    const Context::Scope scope(context_);
    end_ = timeline_.mark();
  }
  return *end_;
}

bool GpuDevice::wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) {
  return timeline_.wait(mark, limit);
}

void GpuDevice::follow(const std::shared_ptr<Device>& other, MarkId mark) {
  auto* peer = dynamic_cast<GpuDevice*>(other.get());
  if (peer == nullptr || &peer->context_.driver() != &context_.driver()) {
    Device::follow(other, mark);
    return;
  }
  const Context::Scope scope(context_);
  end_.reset();
  peer->timeline_.lead(mark, context_, stream_);
}

TimestampId GpuDevice::timestamp() {
  const Context::Scope scope(context_);
  end_.reset();
  return clock_.timestamp();
}

std::chrono::nanoseconds GpuDevice::take_timestamp(TimestampId timestamp) {
  const Context::Scope scope(context_);
  return clock_.take(timestamp);
}

void* GpuDevice::native_stream() {
  stream_is_shared_ = true;
  return stream_;
}

// One event serves every time, since a stream follows it as it was recorded at that moment.
void GpuDevice::order(Handle first, Handle second) {
  const Context::Scope scope(context_);
  if (first == second) return;
  if (!ordering_event_) ordering_event_ = context_.create_event(false);
  context_.check(context_.driver().record_event(ordering_event_.get(), first));
  context_.check(context_.driver().follow_event(second, ordering_event_.get()));
}

// A deleter can run on any thread. The default stream follows every thread's own.
void GpuDevice::follow_stream(void* stream) {
  end_.reset();
  order(is_per_thread(stream) ? nullptr : normalise(stream), stream_);
}

bool GpuDevice::lead_stream(void* stream) {
  order(stream_, normalise(stream));
  return true;
}

}  // namespace kiln::gpu

#include "backends/gpu/sequence.hpp"

#include <exception>

#include "image/gpu_abi.hpp"

namespace kiln::gpu {
namespace {

std::size_t room_for(const LaunchCommand& launch) {
  constexpr std::size_t kAlignment = Device::kSlabAlignment;
  return (launch.arguments.size() + kAlignment - 1) / kAlignment * kAlignment;
}

}  // namespace

Sequence::Sequence(Context& context, std::span<const Command> commands) : context_(context) {
  std::size_t bytes = 0;
  bool all_by_value = true;
  for (const Command& command : commands) {
    if (const auto* launch = std::get_if<LaunchCommand>(&command)) {
      bytes += room_for(*launch);
      all_by_value = all_by_value && device_abi::passes_by_value(launch->arguments.size());
    }
  }
  arguments_.resize(bytes);
  if (!all_by_value) device_arguments_ = context.allocate(bytes, MemoryKind::device);

  std::size_t offset = 0;
  for (const Command& command : commands) {
    if (const auto* launch = std::get_if<LaunchCommand>(&command)) {
      Launch resolved = resolve(*launch, std::span(arguments_).subspan(offset));
      if (!device_abi::passes_by_value(launch->arguments.size())) {
        resolved.device_arguments = static_cast<std::byte*>(device_arguments_.get()) + offset;
      }
      steps_.emplace_back(resolved);
      offset += room_for(*launch);
    } else if (const auto* copy = std::get_if<CopyCommand>(&command)) {
      steps_.emplace_back(*copy);
    } else {
      steps_.emplace_back(std::get<ZeroCommand>(command));
    }
  }
  if (context.driver().abilities().graphs && !steps_.empty()) capture();
}

void Sequence::enqueue_steps(Handle stream) const {
  for (const auto& step : steps_) {
    std::visit([&](const auto& command) { enqueue(context_, command, stream); }, step);
  }
}

// The device's own stream may be in other hands, and the default stream cannot be captured.
void Sequence::capture() {
  const Driver& driver = context_.driver();
  const Owned stream = context_.create_stream();
  context_.check(driver.begin_capture(stream.get()));
  std::exception_ptr failure;
  try {
    enqueue_steps(stream.get());
  } catch (...) {
    failure = std::current_exception();
  }
  Handle graph = nullptr;
  const Status ended = driver.end_capture(stream.get(), graph);
  graph_ = Owned(graph, {&context_, &Driver::destroy_graph});
  if (failure) std::rethrow_exception(failure);
  context_.check(ended);

  Handle executable = nullptr;
  context_.check(driver.instantiate(executable, graph));
  executable_ = Owned(executable, {&context_, &Driver::destroy_executable});
}

void Sequence::replay(Uploader& uploader, Handle stream) {
  if (device_arguments_ && !uploaded_) {
    uploader.upload(device_arguments_.get(), arguments_);
    uploaded_ = true;
  }
  if (executable_) {
    context_.check(context_.driver().launch_executable(executable_.get(), stream));
  } else {
    enqueue_steps(stream);
  }
}

}  // namespace kiln::gpu

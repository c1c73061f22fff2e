#include "backends/gpu/launch.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "backends/gpu/requests.hpp"
#include "image/gpu_abi.hpp"
#include "platform/fail.hpp"

namespace kiln::gpu {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

// The same for every variant and chip, so that the order of a sum depends on the range alone.
constexpr Occupancy kRepeatable{device_abi::kGpuMaxBlockThreads, 1024};

// A guess for drivers that cannot work it out.
constexpr int kBlocksPerMultiprocessor = 4;

Owned load_module(Context& context, const Target& target, std::span<const std::byte> code) {
  Handle module = nullptr;
  std::string log;
  const Status status = context.driver().load_module(module, code, log);
  if (!context.succeeded(status, Failure::bad_image)) {
    fail(ErrorCode::invalid_file, "'{}' ({}) refused an image for {}: {}{}{}", context.id(),
         context.chip().info.driver, target.to_string(), describe_failure(context.driver(), status),
         log.empty() ? "" : "\n", log);
  }
  return {module, {&context, &Driver::unload_module}};
}

Handle find_function(Context& context, Handle module, const Entry& entry, std::string_view suffix) {
  const std::string symbol = entry.symbol + std::string(suffix);
  Handle function = nullptr;
  const Status status = context.driver().find_function(function, module, symbol.c_str());
  if (!context.succeeded(status, Failure::bad_image)) {
    fail(ErrorCode::invalid_file, "the image has no valid entry '{}' for kernel '{}': {}", symbol,
         entry.kernel, describe_failure(context.driver(), status));
  }
  return function;
}

Occupancy find_occupancy(Context& context, Handle function, const Entry& entry) {
  int blocks = context.chip().info.compute_units * kBlocksPerMultiprocessor;
  int threads = device_abi::kGpuMaxBlockThreads;
  if (context.driver().abilities().occupancy) {
    context.check(context.driver().best_occupancy(function, blocks, threads));
  }
  const auto best = static_cast<std::uint32_t>(std::max(threads, 1));
  const std::uint32_t block_threads = std::clamp(
      std::bit_floor(best), context.chip().limits.wave_threads, device_abi::kGpuMaxBlockThreads);
  // As many blocks as run at once: any more would only add atomics.
  const std::uint32_t used = entry.group_items != 0 ? entry.group_items : block_threads;
  const std::uint32_t resident = static_cast<std::uint32_t>(blocks) * best / used;
  return {.block_threads = block_threads,
          .max_blocks = entry.partial_bytes != 0 ? std::max(resident, 1U) : 0,
          .resident_threads = resident * used};
}

Handle address_of(const Location& location) {
  if (location.slab == SlabId{}) return nullptr;
  return std::bit_cast<const SlabRecord*>(location.slab)->base + location.offset;
}

}  // namespace

LoadedImage load_image(Context& context, const Image& image, bool repeatable) {
  check_fits(image.target, context.chip().info);
  LoadedImage loaded{.code = image.code};
  loaded.code.push_back(std::byte{0});  // PTX is a C string.
  loaded.module = load_module(context, image.target, loaded.code);

  std::uint64_t partial_bytes = 0;
  for (const Entry& entry : image.entries) {
    partial_bytes = std::max<std::uint64_t>(partial_bytes, entry.partial_bytes);
  }
  if (repeatable && partial_bytes != 0) {
    loaded.partials = context.allocate(partial_bytes * kRepeatable.max_blocks, MemoryKind::device);
  }

  for (const Entry& entry : image.entries) {
    LoadedKernel kernel{.function = find_function(context, loaded.module.get(), entry, "")};
    if (repeatable && entry.partial_bytes != 0) {
      kernel.occupancy = kRepeatable;
      kernel.finish =
          find_function(context, loaded.module.get(), entry, device_abi::kGpuFinishSuffix);
      kernel.partials = loaded.partials.get();
    } else {
      kernel.occupancy = find_occupancy(context, kernel.function, entry);
    }
    kernel.occupancy.group_threads = entry.group_items;
    loaded.kernels.push_back(kernel);
  }
  return loaded;
}

Launch resolve(const LaunchCommand& command, std::span<std::byte> storage) {
  const auto& kernels = std::bit_cast<const LoadedImage*>(command.image)->kernels;
  const std::span arguments =
      bind_arguments(command, kernels.size(), storage, [](const Location& location) {
        return reinterpret_cast<std::uint64_t>(address_of(location));
      });
  return {&kernels[command.entry], command.rank, arguments, command.count};
}

void enqueue(Context& context, const Launch& launch, Handle stream) {
  const LoadedKernel& kernel = *launch.kernel;
  struct Parameter {
    device_abi::GpuLaunch launch;
    std::array<std::byte, device_abi::kGpuMaxParameterBytes - sizeof(device_abi::GpuLaunch)> slots;
  } parameter{};
  parameter.launch.arguments = reinterpret_cast<std::uint64_t>(launch.device_arguments);
  parameter.launch.partials = reinterpret_cast<std::uint64_t>(kernel.partials);
  std::size_t size = sizeof(device_abi::GpuLaunch);
  if (device_abi::passes_by_value(launch.arguments.size())) {
    const std::span slots = launch.arguments.subspan(sizeof(device_abi::LaunchHeader));
    std::ranges::copy(slots, parameter.slots.begin());
    size += (slots.size() + kWordBytes - 1) / kWordBytes * kWordBytes;
  }
  const std::span bytes = std::as_writable_bytes(std::span(&parameter, 1)).first(size);

  const Driver& driver = context.driver();
  Pieces pieces(header_of(launch.arguments), launch.rank, kernel.occupancy, context.chip().limits,
                launch.count);
  do {
    const Dim3 grid = pieces.grid();
    parameter.launch.header = pieces.header();
    context.check(driver.launch(kernel.function, grid, pieces.block(), bytes, stream));
    if (kernel.finish != nullptr) {
      parameter.launch.header.extent[0] = static_cast<std::int64_t>(grid.count());
      context.check(
          driver.launch(kernel.finish, {}, {device_abi::kGpuMaxBlockThreads}, bytes, stream));
    }
  } while (pieces.advance());
}

void enqueue(Context& context, const CopyCommand& copy, Handle stream) {
  if (copy.bytes == 0) return;
  context.check(
      context.driver().copy(address_of(copy.to), address_of(copy.from), copy.bytes, stream));
}

void enqueue(Context& context, const ZeroCommand& zero, Handle stream) {
  if (zero.bytes == 0) return;
  context.check(context.driver().zero(address_of(zero.to), zero.bytes, stream));
}

}  // namespace kiln::gpu

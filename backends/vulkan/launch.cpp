#include "backends/vulkan/launch.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "backends/gpu/requests.hpp"
#include "image/argument_layout.hpp"

namespace kiln::vulkan {
namespace {

constexpr std::size_t kArgumentsOffset = offsetof(device_abi::GpuLaunch, header);

// Vulkan does not say how many workgroups run at once. These fill the largest GPUs.
constexpr std::uint32_t kReductionBlocks = 1024;
// A CPU runs one subgroup through all its steps before the next, which must find its lines cached.
constexpr std::uint32_t kSoftwareSteps = 16;
constexpr std::uint32_t kSoftwareListBlocks = 128;
constexpr std::uint32_t kRowThreads = 32;

std::uint32_t block_threads(const VkPhysicalDeviceLimits& limits) {
  return std::bit_floor(
      std::min({device_abi::kGpuMaxBlockThreads, limits.maxComputeWorkGroupInvocations,
                limits.maxComputeWorkGroupSize[0], limits.maxComputeWorkGroupSize[1]}));
}

gpu::Occupancy occupancy_of(const Chip& chip, const Entry& entry, const VulkanBuild& build,
                            bool repeatable) {
  gpu::Occupancy occupancy{.block_threads = block_threads(chip.limits),
                           .group_threads = entry.group_items};
  // A software driver pays for each thread, also where a list leaves it nothing to do.
  const std::uint32_t blocks =
      chip.software && entry.variant.listed ? kSoftwareListBlocks : kReductionBlocks;
  occupancy.resident_threads =
      blocks * (entry.group_items != 0 ? entry.group_items : occupancy.block_threads);
  if (entry.partial_bytes == 0) return occupancy;
  occupancy.max_blocks = blocks;
  if (!chip.has(device_abi::kVulkanLongLoops)) {
    // Variants differ in their loops, and the order of a repeatable sum must not.
    occupancy.max_steps = build.item_loops || repeatable ? 1 : device_abi::kVulkanMaxCappedSteps;
  }
  if (chip.software && occupancy.max_steps != 1) occupancy.max_steps = kSoftwareSteps;
  return occupancy;
}

// Each shape of workgroup costs a compile, so a range of one axis always has the same.
gpu::Pieces pieces_of(const Chip& chip, const device_abi::LaunchHeader& range,
                      const LaunchCommand& command, const gpu::Occupancy& occupancy) {
  const int rank = command.rank;
  const std::uint32_t* grid = chip.limits.maxComputeWorkGroupCount;
  gpu::Limits limits{kRowThreads, {grid[0], grid[1], grid[2]}};
  if (rank < 2) limits.wave_threads = rank == 0 ? 1 : occupancy.block_threads;
  // Lavapipe 22 loses subgroups' sums where a workgroup's rows are shorter than a subgroup.
  if (rank >= 2 && chip.software && occupancy.max_blocks != 0)
    limits.least_row_threads = std::min(chip.subgroup_threads, kRowThreads);
  return {range, rank, occupancy, limits, command.count};
}

std::uint64_t address_of(const Location& location) {
  if (location.slab == SlabId{}) return 0;
  return Allocation::of(location.slab).address() + location.offset;
}

LoadedImage& image_of(const LaunchCommand& command) {
  return *std::bit_cast<LoadedImage*>(command.image);
}

std::uint64_t items_in(const device_abi::LaunchHeader& range) {
  std::uint64_t items = 1;
  for (const std::int64_t extent : range.extent) items *= extent;
  return items;
}

}  // namespace

LoadedImage::LoadedImage(Context& context, const CacheFolder& cache, const Image& image,
                         bool repeatable)
    : context_(context),
      cache_(cache),
      repeatable_(repeatable),
      entries_(image.entries),
      kernels_(image.entries.size()) {
  gpu::check_fits(image.target, context.chip().info);
  code_ = decode_vulkan_code(image);
}

LoadedKernel& LoadedImage::kernel(std::size_t entry) {
  if (kernels_[entry]) return *kernels_[entry];
  const Entry& facts = entries_[entry];
  const Chip& chip = context_.chip();
  const VulkanBuild& build =
      choose_vulkan_build(code_[entry], facts.kernel, context_.id(), chip.info.features);
  auto kernel = std::make_unique<LoadedKernel>(
      LoadedKernel{{context_, cache_, build.kernel, facts.symbol, build.fast_math},
                   occupancy_of(chip, facts, build, repeatable_)});
  if (repeatable_ && facts.partial_bytes != 0) {
    kernel->finish.emplace(context_, cache_, build.finish,
                           facts.symbol + std::string(device_abi::kGpuFinishSuffix),
                           build.fast_math);
    kernel->partials = Allocation::make(
        context_, std::uint64_t{facts.partial_bytes} * kReductionBlocks, Purpose::tensors);
  }
  code_[entry].clear();
  return *(kernels_[entry] = std::move(kernel));
}

Parameter make_parameter() {
  return Parameter((kArgumentsOffset + kMaxArgumentBytes) / sizeof(std::uint32_t));
}

Launch::Launch(const Chip& chip, const LaunchCommand& command, Parameter& parameter)
    : parameter_(parameter),
      arguments_(gpu::bind_arguments(
          command, image_of(command).size(),
          std::as_writable_bytes(std::span(parameter)).subspan(kArgumentsOffset), address_of)),
      kernel_(image_of(command).kernel(command.entry)),
      pieces_(pieces_of(chip, gpu::header_of(arguments_), command, kernel_.occupancy)) {}

Invocation Launch::invoke(Shader& shader, const gpu::Dim3& block, device_abi::GpuLaunch launch,
                          CommandList& commands) {
  if (shader.reads_arguments()) launch.arguments = commands.place(arguments_);
  std::memcpy(parameter_.data(), &launch, sizeof launch);
  return shader.invoke(block, parameter_);
}

// Both invocations come first, so that a failure to make either leaves nothing queued.
bool Launch::add_piece(CommandList& commands) {
  const gpu::Dim3 grid = pieces_.grid();
  device_abi::GpuLaunch launch{.partials = kernel_.partials ? kernel_.partials->address() : 0,
                               .header = pieces_.header()};
  const Invocation items = invoke(kernel_.shader, pieces_.block(), launch, commands);
  std::optional<Invocation> finish;
  if (kernel_.finish) {
    launch.header.extent[0] = static_cast<std::int64_t>(grid.count());
    finish = invoke(*kernel_.finish, {kernel_.occupancy.block_threads}, launch, commands);
  }
  commands.dispatch(items, grid,
                    items_in(pieces_.header()) * std::max(kernel_.occupancy.group_threads, 1U));
  if (finish) commands.dispatch(*finish, {}, grid.count());
  return pieces_.advance();
}

}  // namespace kiln::vulkan

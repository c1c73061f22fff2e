// Loaded code, and commands as the driver takes them. All of it needs a Scope.
#pragma once

#include <cstddef>
#include <kiln/commands.hpp>
#include <span>
#include <vector>

#include "backends/gpu/context.hpp"

namespace kiln::gpu {

struct LoadedKernel {
  Handle function = nullptr;
  Occupancy occupancy;
  /// Both are null unless its reductions have to be repeatable.
  Handle finish = nullptr;
  Handle partials = nullptr;
};

/// An ImageId is the address of one.
struct LoadedImage {
  std::vector<std::byte> code;  ///< HIP reads it for as long as the module is loaded.
  Owned module;
  Owned partials;
  std::vector<LoadedKernel> kernels;
};

LoadedImage load_image(Context& context, const Image& image, bool repeatable);

/// A SlabId is the address of one.
struct SlabRecord {
  std::byte* base = nullptr;
  Owned memory;  ///< Null if it is borrowed.
};

/// A checked launch, whose argument block holds its addresses.
struct Launch {
  const LoadedKernel* kernel = nullptr;
  int rank = 0;
  std::span<const std::byte> arguments;
  std::optional<ListCount> count;
  Handle device_arguments = nullptr;  ///< For the caller to set, unless they pass by value.
};

/// Writes the finished argument block to the start of `storage`.
Launch resolve(const LaunchCommand& command, std::span<std::byte> storage);

void enqueue(Context& context, const Launch& launch, Handle stream);
void enqueue(Context& context, const CopyCommand& copy, Handle stream);
void enqueue(Context& context, const ZeroCommand& zero, Handle stream);

}  // namespace kiln::gpu

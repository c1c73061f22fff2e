// Recorded commands, as one of the driver's graphs where it has them. All of it needs a Scope.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "backends/gpu/launch.hpp"
#include "backends/gpu/uploader.hpp"

namespace kiln::gpu {

class Sequence {
 public:
  Sequence(Context& context, std::span<const Command> commands);

  void replay(Uploader& uploader, Handle stream);

 private:
  void enqueue_steps(Handle stream) const;
  void capture();

  Context& context_;
  std::vector<std::byte> arguments_;
  /// A copy of all `arguments_`, if any are too large to pass by value. The first replay fills it.
  Owned device_arguments_;
  bool uploaded_ = false;
  std::vector<std::variant<Launch, CopyCommand, ZeroCommand>> steps_;
  Owned graph_;
  Owned executable_;
};

}  // namespace kiln::gpu

// A function's control flow as nested ifs and loops with no other jumps, which is all that SPIR-V
// and every driver agree on.
//
// A block runs inside the block that dominates it. Where more than one block could be next, a flag
// says which.
#pragma once

#include <cstdint>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
}  // namespace llvm

namespace kiln::compiler::vulkan {

struct Step {
  enum class Kind : std::uint8_t {
    run,     ///< The instructions of `block`, but for its terminator.
    choose,  ///< `body` if the condition that ends `block` holds, and else `otherwise`.
    leave,   ///< Sets the phis of `target` as they are after `block`.
    raise,   ///< Sets the flag of `block`.
    lower,   ///< Clears it.
    guard,   ///< `body`, if the flag of `block` is set.
    repeat,  ///< Asks the loop whose header is `block` for another turn.
    loop,    ///< `body` once, and again after each turn that asked for it.
  };

  Kind kind = Kind::run;
  const llvm::BasicBlock* block = nullptr;
  const llvm::BasicBlock* target = nullptr;
  std::vector<Step> body;
  std::vector<Step> otherwise;
};

/// The function must be reducible, and have no switch and no unreachable block. Throws
/// compile_failed if its loops nest too deeply for drivers.
std::vector<Step> structure(llvm::Function& function);

}  // namespace kiln::compiler::vulkan

// Integers and addresses that change by a fixed stride from one lane to the next.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>

namespace kiln::compiler::lanes {

/// How a value differs between the active lanes: lane `n` holds `first + n * stride`, in wrapping
/// arithmetic. Unless that is so `always`, a Run tests it.
struct Shape {
  enum When : std::uint8_t {
    always,
    unless_it_wraps,  ///< As when an int is widened.
    mostly,           ///< As for `min(i, n)`, `i % n` or `i < n`, away from the edge.
    never,
  };

  When when = never;
  std::int64_t stride = 0;

  bool uniform() const { return when == always && stride == 0; }
  bool varying() const { return when == never; }

  friend bool operator==(const Shape&, const Shape&) = default;
};

inline constexpr Shape kUniform{Shape::always};

using ShapeOf = llvm::function_ref<Shape(const llvm::Value*)>;

/// The shape of an instruction that is no phi, from those of its operands.
Shape derive_shape(const llvm::Instruction& instruction, ShapeOf shape_of);

/// A value that is not varying, in scalars.
struct Run {
  llvm::Value* first = nullptr;  ///< Lane 0's, even if that lane is inactive.
  llvm::Value* holds = nullptr;  ///< Whether the shape is true this time.
};

/// Emits the run of an instruction over lanes 0 to `last_lane`, an i64.
Run emit_run(llvm::IRBuilder<>& builder, const llvm::Instruction& instruction, ShapeOf shape_of,
             llvm::function_ref<Run(llvm::Value*)> run_of, llvm::Value* last_lane);

}  // namespace kiln::compiler::lanes

// Writes single instructions as SPIR-V. Each gives the result's id, or 0 if there is none.
#pragma once

#include "compiler/vulkan/passes.hpp"
#include "compiler/vulkan/values.hpp"

namespace llvm {
class AtomicRMWInst;
class Instruction;
}  // namespace llvm

namespace kiln::compiler::vulkan {

/// A shader as it is being written.
struct ShaderState {
  SpirvModule& module;
  Features& features;
  Values values;
  Id push_constants = 0;
  bool has_fences = false;
  struct Array {
    Id variable = 0;
    spv::StorageClass storage = spv::StorageClassFunction;
    std::uint32_t word_bits = 32;
  };
  std::vector<Array> arrays;
};

/// Arithmetic, comparisons, casts, selects and members of aggregates.
Id write_arithmetic(ShaderState& shader, const llvm::Instruction& instruction);
/// Loads, stores and atomics of device memory, and fences.
Id write_access(ShaderState& shader, const llvm::Instruction& instruction);
/// The calls of operations.hpp.
Id write_operation(ShaderState& shader, const llvm::Instruction& instruction);

spv::Op opcode_of(const llvm::AtomicRMWInst& update);

/// For an integer of `bits` that an atomic takes. Debian 12's lavapipe ends the process when that
/// is the bits of a float result, so this adds a zero that it cannot see through.
Id hide_origin(ShaderState& shader, Id integer, std::uint32_t bits);

/// Throws compile_failed.
[[noreturn]] void refuse_instruction(const llvm::Instruction& instruction);

/// Forbids the driver to fuse or reorder a float operation, unless its flags allow that.
Id keep_exact(ShaderState& shader, const llvm::Instruction& instruction, Id result);

}  // namespace kiln::compiler::vulkan

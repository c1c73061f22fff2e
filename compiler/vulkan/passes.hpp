// The passes that bring a kernel down to what SPIR-V can say. vulkan_target.cpp orders them.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/vulkan/features.hpp"
#include "image/vulkan_image.hpp"

namespace llvm {
class Function;
class Module;
class Value;
}  // namespace llvm

namespace kiln::compiler::vulkan {

// parameter.cpp

/// Turns loads from fixed places in the kernel's parameter into its words.
void read_parameter_words(llvm::Function& kernel);
/// Points what still uses the parameter's address to the argument block in device memory.
void read_rest_from_memory(llvm::Function& kernel);
/// Numbers the words that become push constants, and loads the others from the argument block.
void choose_pushed_words(llvm::Function& kernel, VulkanShader& shader);

// exact_math.cpp

/// Before the math library is linked, sets the kernels' own fma apart from the library's.
void mark_own_fma(llvm::Module& module);
/// Replaces the divisions, roots and fma that the device would not round as IEEE 754 asks.
void make_arithmetic_exact(llvm::Function& kernel, Features& features);

// fast_math.cpp

/// After mark_own_fma(), replaces what fast math lets it of exp, log, sin and cos.
void inline_fast_math(llvm::Function& item);

// scalars.cpp

/// Leaves no global inside a constant operand, and no hint.
void expose_operands(llvm::Function& kernel);
/// Rewrites casts of vectors, which LLVM's scalarizer would leave.
void expand_vector_casts(llvm::Function& kernel);
/// Turns the arithmetic of addresses into that of integers.
void expand_addresses(llvm::Function& kernel);

// accesses.cpp

/// Turns memcpy, memmove and memset into loads and stores.
void expand_copies(llvm::Function& kernel);
/// Leaves only loads and stores of 1, 2, 4 or 8 bytes, aligned to their size.
void split_accesses(llvm::Function& kernel);

// atomics.cpp

/// Leaves only relaxed atomics that the device has, and fences.
void expand_atomics(llvm::Function& kernel, Features& features);

// tables.cpp

/// Moves the constants whose addresses the kernel uses to `shader.tables`.
void move_tables(llvm::Function& kernel, VulkanShader& shader);

// arrays.cpp

/// SPIR-V has no pointer into these, so each is an array of words with a made-up address.
struct WordArray {
  std::uint32_t words = 0;
  bool shared = false;           ///< By the workgroup. Otherwise each invocation has its own.
  std::uint32_t word_bits = 32;  ///< 64 for one that has atomics of that width.
};
/// The upper half of an array's address is one of these plus its number. No device address has
/// these bits.
inline constexpr std::uint64_t kFirstArrayTag = 0x7abc0000;
inline constexpr std::uint64_t kFirstSharedTag = 0x7abd0000;
/// Whether an address can point into shared memory.
bool may_be_shared(llvm::Function& kernel, const llvm::Value* address);
/// Replaces locals and shared variables. Every load and store that is left is of device memory.
std::vector<WordArray> move_to_arrays(llvm::Function& kernel);

// loop_cap.cpp

/// Whether a loop other than the wrapper's runs within one of the wrapper's.
bool items_have_loops(llvm::Function& kernel);
/// Makes a kernel with loops fail with `site` if the driver ended one early.
void guard_against_loop_cap(llvm::Function& kernel, Features& features, std::uint64_t site);

// integer_intrinsics.cpp and float_intrinsics.cpp

void expand_integer_intrinsics(llvm::Function& kernel);
/// What it makes can hold integer intrinsics.
void expand_float_intrinsics(llvm::Function& kernel, const Features& features);

// wide_integers.cpp

/// Computes integers of over 64 bits, which LLVM's own passes invent, in 64-bit limbs.
void split_wide_integers(llvm::Function& kernel);

}  // namespace kiln::compiler::vulkan

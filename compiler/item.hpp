// The item function: one work item of one kernel, which is all that a portable module holds.
//
// It returns nothing, and its parameters are flat: an i64 per axis of the index; then for each slot
//   a number, bool or Const:  its value (a bool as i8)
//   a Vec, Mat or struct:     a pointer to its bytes
//   a view:                   a pointer, an i64 extent per axis, an i64 byte stride per axis
//   a field:                  three pointers, as in its slot
//   a reduction:              a pointer to an accumulator that is private to the caller
// and last, for a kernel that returns a value, a pointer to store it through.
//
// With a Group, the index is the item's place in its group, and GroupParameters follow the slots.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <kiln/signature.hpp>
#include <string>

#include "image/argument_layout.hpp"

namespace kiln::compiler {

/// void (i32 site, i64 words...). The first never returns. Targets lower both: see reports.hpp.
inline constexpr const char* kFailFunction = "kiln.fail";
inline constexpr const char* kPrintFunction = "kiln.print";

/// The positions of the further parameters of a group's item. The first three start an i64 per
/// axis.
struct GroupParameters {
  explicit GroupParameters(const Signature& signature);

  unsigned first;   ///< The index of the group's first item.
  unsigned id;      ///< The group's place among the launch's.
  unsigned end;     ///< Of the range.
  unsigned shared;  ///< A pointer for each Shared array.
};

/// The item function's name.
std::string item_symbol(const std::string& kernel);

/// Whether the slot's parameter is the value itself.
bool passed_directly(const Slot& slot);

/// How many of the item function's parameters the slot takes.
unsigned parameter_count(const Slot& slot);

/// A number's or a bool's type in memory.
llvm::Type* scalar_type(llvm::LLVMContext& context, const DataType& type);

llvm::FunctionType* item_type(llvm::LLVMContext& context, const Signature& signature);

/// Adds a function and points `builder` into it. In a module with line tables it gets a scope,
/// without which the lines of what is inlined into it would be lost.
llvm::Function* start_function(llvm::IRBuilder<>& builder, llvm::Module& module,
                               llvm::FunctionType* type, const std::string& name);

/// Replaces a function that nothing calls with one that has more parameters at its end.
llvm::Function& add_parameters(llvm::Function& function, llvm::ArrayRef<llvm::Type*> added);

/// Whether it stores a vector past the caches. In an item function, only Kiln's own kernels can.
inline bool is_streamed_vector(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::StoreInst>(instruction) && instruction.getAccessType()->isVectorTy() &&
         instruction.hasMetadata(llvm::LLVMContext::MD_nontemporal);
}

/// `base` plus a number of bytes.
inline llvm::Value* at_offset(llvm::IRBuilder<>& builder, llvm::Value* base, std::uint64_t bytes) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, bytes);
}

}  // namespace kiln::compiler

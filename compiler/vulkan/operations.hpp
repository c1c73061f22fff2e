// What SPIR-V has and LLVM lacks, as calls that LLVM's passes leave alone.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <optional>

namespace kiln::compiler::vulkan {

/// SPIR-V's word.
inline constexpr unsigned kWordBytes = 4;
inline constexpr unsigned kWordBits = 32;

/// Beside each, what its number is.
enum class Operation : std::uint8_t {
  word,       ///< i32 (). Its place in the parameter, and in the end among the push constants.
  join,       ///< T (i32 low, i32 high), for any 64-bit T. None.
  builtin_x,  ///< i32 (). The spv::BuiltIn of a vector, as for the next two.
  builtin_y,
  builtin_z,
  subgroup_builtin,  ///< i32 (). The spv::BuiltIn.
  core,              ///< T (operands...). The spv::Op.
  glsl,              ///< T (operands...). The GLSLstd450 instruction.
  array_load,        ///< Word (i32 index). Which of the shader's arrays.
  array_store,       ///< void (i32 index, Word). Likewise.
  array_atomic,      ///< Word (i32 index, Word...). The array times kArrayStep, plus the spv::Op.
  subgroup,          ///< T (T), or i1 () to elect. The spv::Op.
  barrier,           ///< void (). None.
};

inline constexpr std::uint32_t kArrayStep = 1024;

struct OperationCall {
  Operation operation;
  std::uint32_t number;
};

llvm::CallInst* emit(llvm::IRBuilder<>& builder, Operation operation, std::uint32_t number,
                     llvm::Type* result, llvm::ArrayRef<llvm::Value*> operands = {});

std::optional<OperationCall> operation_of(const llvm::Value& value);

/// The 64-bit `type` that starts at one of the parameter's 32-bit words.
llvm::CallInst* emit_double_word(llvm::IRBuilder<>& builder, std::uint32_t word, llvm::Type* type);

/// The function's instructions of some classes, in a list that a pass can change them from.
template <class... Classes>
std::vector<llvm::Instruction*> find_all(llvm::Function& function) {
  std::vector<llvm::Instruction*> found;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      if (llvm::isa<Classes...>(instruction)) found.push_back(&instruction);
    }
  }
  return found;
}

/// Removes `old`. `replacement` may be null if nothing uses it.
inline void replace(llvm::Instruction& old, llvm::Value* replacement) {
  if (replacement != nullptr) old.replaceAllUsesWith(replacement);
  old.eraseFromParent();
}

}  // namespace kiln::compiler::vulkan

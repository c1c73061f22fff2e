// How LLVM's types and values look in SPIR-V.
//
// An i1 is a bool. Any other integer is the 32- or 64-bit one that holds it, with zeros above its
// width, so no device needs 8- or 16-bit arithmetic. A pointer is a 64-bit integer.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "compiler/vulkan/features.hpp"
#include "compiler/vulkan/spirv_module.hpp"

namespace llvm {
class Constant;
class DataLayout;
class Type;
class Value;
}  // namespace llvm

namespace kiln::compiler::vulkan {

/// The bits that a number or pointer has, and the bits of the SPIR-V number that holds it.
std::uint32_t width_of(const llvm::Type* type);
std::uint32_t holder_of(const llvm::Type* type);

class Values {
 public:
  Values(SpirvModule& module, Features& features, const llvm::DataLayout& layout)
      : module_(module), features_(features), layout_(layout) {}

  Id type(const llvm::Type* type);

  /// Has the value pass through a variable, for uses that SPIR-V's structure hides it from.
  void keep_in_variable(const llvm::Value& value);
  void define(const llvm::Value& value, Id id);
  Id get(const llvm::Value* value);

  /// An integer or pointer in its holder, also if it is an i1, extended by zeros or by its sign.
  Id as_unsigned(const llvm::Value* value);
  Id as_signed(const llvm::Value* value);
  /// The value of `type` that is the lowest bits of a number in its holder.
  Id fit(Id number, const llvm::Type* type);
  Id resize(Id number, std::uint32_t from_bits, std::uint32_t to_bits, bool is_signed = false);

 private:
  Id constant(const llvm::Constant& value);
  Id in_holder(const llvm::Type* type, std::uint64_t pattern);

  SpirvModule& module_;
  Features& features_;
  const llvm::DataLayout& layout_;
  llvm::DenseMap<const llvm::Value*, Id> ids_;
  llvm::DenseMap<const llvm::Value*, Id> variables_;
};

}  // namespace kiln::compiler::vulkan

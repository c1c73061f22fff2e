// Assembles a SPIR-V module with one compute entry point. It knows nothing of LLVM.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <string_view>
#include <vector>

namespace kiln::compiler::vulkan {

using Id = std::uint32_t;
using Words = std::vector<std::uint32_t>;

/// The ids of an image's modules. The same type or constant has the same id in each, and nothing
/// else has, so that link_vulkan_code() need not renumber.
class SpirvIds {
 public:
  Id fresh() { return next_++; }
  Id of(const Words& description);
  Id bound() const { return next_; }

 private:
  Id next_ = 1;
  std::map<Words, Id> described_;
};

class SpirvModule {
 public:
  explicit SpirvModule(SpirvIds& ids);

  Id fresh() { return ids_.fresh(); }
  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void decorate(Id target, const Words& decoration);

  Id type(spv::Op opcode, const Words& operands = {});
  Id boolean() { return type(spv::OpTypeBool); }
  Id integer(std::uint32_t bits) { return type(spv::OpTypeInt, {bits, 0}); }
  Id pointer(spv::StorageClass storage, Id to) { return type(spv::OpTypePointer, {storage, to}); }

  Id constant(spv::Op opcode, Id type, const Words& operands = {});
  /// A number of a type with 32 or 64 `bits`.
  Id number(Id type, std::uint32_t bits, std::uint64_t pattern);
  Id word(std::uint32_t value) { return number(integer(32), 32, value); }
  Id truth(bool value) {
    return constant(value ? spv::OpConstantTrue : spv::OpConstantFalse, boolean());
  }

  /// These give pointers. A variable of the Function class is the entry point's.
  Id variable(spv::StorageClass storage, Id type);
  Id push_constants(std::uint32_t words);

  /// The value of a built-in input.
  Id builtin(spv::BuiltIn which, Id type);
  /// A specialisation constant of 32 bits.
  Id specialised_word(std::uint32_t number, std::uint32_t by_default);
  /// A vector of specialisation constants 0, 1 and 2.
  Id workgroup_size();

  /// These append to the entry point's code.
  Id compute(spv::Op opcode, Id type, const Words& operands);
  Id glsl(std::uint32_t instruction, Id type, const Words& operands);
  void perform(spv::Op opcode, const Words& operands);

  /// Ends the code with a return.
  Words finish(std::string_view entry_point);

 private:
  /// Whether this module sees the id for the first time.
  bool is_new(Id id) { return declared_.insert(id).second; }

  SpirvIds& ids_;
  Id glsl_;
  std::set<spv::Capability> capabilities_;
  std::set<Id> declared_;
  Words interface_;
  Words decorations_;
  Words declarations_;
  Words locals_;
  Words code_;
};

}  // namespace kiln::compiler::vulkan

#include "compiler/vulkan/spirv_module.hpp"

#include <cstring>

#include "platform/fail.hpp"

namespace kiln::compiler::vulkan {
namespace {

constexpr std::uint32_t kVersion = 0x00010500;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void append(Words& section, spv::Op opcode, const Words& operands) {
  if (operands.size() >= spv::OpCodeMask) {
    fail(ErrorCode::compile_failed, "error: a value has more members than SPIR-V allows");
  }
  section.push_back(static_cast<std::uint32_t>(operands.size() + 1) << spv::WordCountShift |
                    opcode);
  section.insert(section.end(), operands.begin(), operands.end());
}

Words text(std::string_view letters) {
  Words words((letters.size() / sizeof(std::uint32_t)) + 1);
  std::memcpy(words.data(), letters.data(), letters.size());
  return words;
}

}  // namespace

Id SpirvIds::of(const Words& description) {
  Id& id = described_[description];
  if (id == 0) id = fresh();
  return id;
}

SpirvModule::SpirvModule(SpirvIds& ids)
    : ids_(ids),
      glsl_(ids.of({spv::OpExtInstImport})),
      capabilities_{spv::CapabilityShader, spv::CapabilityInt64,
                    spv::CapabilityPhysicalStorageBufferAddresses} {
  workgroup_size();
}

void SpirvModule::decorate(Id target, const Words& decoration) {
  append(decorations_, spv::OpDecorate, Words{target} + decoration);
}

Id SpirvModule::type(spv::Op opcode, const Words& operands) {
  const Id id = ids_.of(Words{opcode} + operands);
  if (is_new(id)) append(declarations_, opcode, Words{id} + operands);
  return id;
}

Id SpirvModule::constant(spv::Op opcode, Id type, const Words& operands) {
  const Id id = ids_.of(Words{opcode, type} + operands);
  if (is_new(id)) append(declarations_, opcode, Words{type, id} + operands);
  return id;
}

Id SpirvModule::number(Id type, std::uint32_t bits, std::uint64_t pattern) {
  Words words{static_cast<std::uint32_t>(pattern), static_cast<std::uint32_t>(pattern >> 32U)};
  words.resize(bits / 32);
  return constant(spv::OpConstant, type, words);
}

Id SpirvModule::variable(spv::StorageClass storage, Id type) {
  const Id id = fresh();
  const bool is_local = storage == spv::StorageClassFunction;
  append(is_local ? locals_ : declarations_, spv::OpVariable,
         {pointer(storage, type), id, storage});
  if (!is_local) interface_.push_back(id);
  return id;
}

Id SpirvModule::push_constants(std::uint32_t words) {
  // Not shared with a plain struct of the same members, which must have no layout.
  const Id block = fresh();
  append(declarations_, spv::OpTypeStruct, Words{block} + Words(words, integer(32)));
  decorate(block, {spv::DecorationBlock});
  for (std::uint32_t member = 0; member < words; ++member) {
    append(decorations_, spv::OpMemberDecorate, {block, member, spv::DecorationOffset, 4 * member});
  }
  return variable(spv::StorageClassPushConstant, block);
}

Id SpirvModule::builtin(spv::BuiltIn which, Id type) {
  const Id id = ids_.of({spv::OpVariable, which});
  if (is_new(id)) {
    append(declarations_, spv::OpVariable,
           {pointer(spv::StorageClassInput, type), id, spv::StorageClassInput});
    decorate(id, {spv::DecorationBuiltIn, which});
    interface_.push_back(id);
  }
  return compute(spv::OpLoad, type, {id});
}

Id SpirvModule::specialised_word(std::uint32_t number, std::uint32_t by_default) {
  const Id id = ids_.of({spv::OpSpecConstant, number});
  if (!is_new(id)) return id;
  append(declarations_, spv::OpSpecConstant, {integer(32), id, by_default});
  decorate(id, {spv::DecorationSpecId, number});
  return id;
}

Id SpirvModule::workgroup_size() {
  const Id size = ids_.of({spv::OpSpecConstantComposite});
  if (!is_new(size)) return size;
  Words composite{type(spv::OpTypeVector, {integer(32), 3}), size};
  for (std::uint32_t axis = 0; axis < 3; ++axis) composite.push_back(specialised_word(axis, 1));
  append(declarations_, spv::OpSpecConstantComposite, composite);
  decorate(size, {spv::DecorationBuiltIn, spv::BuiltInWorkgroupSize});
  return size;
}

Id SpirvModule::compute(spv::Op opcode, Id type, const Words& operands) {
  const Id id = fresh();
  append(code_, opcode, Words{type, id} + operands);
  return id;
}

Id SpirvModule::glsl(std::uint32_t instruction, Id type, const Words& operands) {
  return compute(spv::OpExtInst, type, Words{glsl_, instruction} + operands);
}

void SpirvModule::perform(spv::Op opcode, const Words& operands) {
  append(code_, opcode, operands);
}

Words SpirvModule::finish(std::string_view entry_point) {
  const Id function = fresh();
  const Id nothing = type(spv::OpTypeVoid);
  Words start;
  append(start, spv::OpFunction,
         {nothing, function, spv::FunctionControlMaskNone, type(spv::OpTypeFunction, {nothing})});
  append(start, spv::OpLabel, {fresh()});
  perform(spv::OpReturn, {});
  perform(spv::OpFunctionEnd, {});

  Words head{spv::MagicNumber, kVersion, 0, ids_.bound(), 0};
  for (const spv::Capability capability : capabilities_)
    append(head, spv::OpCapability, {capability});
  if (capabilities_.contains(spv::CapabilityAtomicFloat32AddEXT) ||
      capabilities_.contains(spv::CapabilityAtomicFloat64AddEXT)) {
    append(head, spv::OpExtension, text("SPV_EXT_shader_atomic_float_add"));
  }
  append(head, spv::OpExtInstImport, Words{glsl_} + text("GLSL.std.450"));
  append(head, spv::OpMemoryModel,
         {spv::AddressingModelPhysicalStorageBuffer64, spv::MemoryModelGLSL450});
  append(head, spv::OpEntryPoint,
         Words{spv::ExecutionModelGLCompute, function} + text(entry_point) + interface_);
  append(head, spv::OpExecutionMode, {function, spv::ExecutionModeLocalSize, 1, 1, 1});
  return head + decorations_ + declarations_ + start + locals_ + code_;
}

}  // namespace kiln::compiler::vulkan

#include "compiler/vulkan/instructions.hpp"
#include "compiler/vulkan/operations.hpp"

namespace kiln::compiler::vulkan {
namespace {

Id builtin_component(SpirvModule& module, spv::BuiltIn which, std::uint32_t axis) {
  const Id vector =
      which == spv::BuiltInWorkgroupSize
          ? module.workgroup_size()
          : module.builtin(which, module.type(spv::OpTypeVector, {module.integer(32), 3}));
  return module.compute(spv::OpCompositeExtract, module.integer(32), {vector, axis});
}

Id word_in(SpirvModule& module, const ShaderState::Array& array, Id index) {
  return module.compute(spv::OpAccessChain,
                        module.pointer(array.storage, module.integer(array.word_bits)),
                        {array.variable, index});
}

Id update_array(ShaderState& shader, std::uint32_t number, const Words& operands) {
  SpirvModule& module = shader.module;
  const ShaderState::Array& array = shader.arrays.at(number / kArrayStep);
  const auto opcode = static_cast<spv::Op>(number % kArrayStep);
  if (array.word_bits == 64) {
    module.require(spv::CapabilityInt64Atomics);
    shader.features.need(device_abi::kVulkanSharedInt64Atomics);
  }
  Words words{word_in(module, array, operands[0]), module.word(spv::ScopeWorkgroup)};
  words.insert(words.end(), opcode == spv::OpAtomicCompareExchange ? 2 : 1,
               module.word(spv::MemorySemanticsMaskNone));
  for (const Id value : llvm::drop_begin(operands)) {
    words.push_back(hide_origin(shader, value, array.word_bits));
  }
  return module.compute(opcode, module.integer(array.word_bits), words);
}

Id across_subgroup(SpirvModule& module, spv::Op opcode, Id type, const Words& operands) {
  const Id scope = module.word(spv::ScopeSubgroup);
  module.require(spv::CapabilityGroupNonUniform);
  if (operands.empty()) return module.compute(opcode, type, {scope});
  module.require(spv::CapabilityGroupNonUniformArithmetic);
  return module.compute(opcode, type, {scope, spv::GroupOperationReduce, operands[0]});
}

void barrier(SpirvModule& module) {
  const Id scope = module.word(spv::ScopeWorkgroup);
  module.perform(spv::OpControlBarrier, {scope, scope,
                                         module.word(spv::MemorySemanticsAcquireReleaseMask |
                                                     spv::MemorySemanticsWorkgroupMemoryMask |
                                                     spv::MemorySemanticsUniformMemoryMask)});
}

}  // namespace

Id write_operation(ShaderState& shader, const llvm::Instruction& instruction) {
  const std::optional<OperationCall> call = operation_of(instruction);
  if (!call) refuse_instruction(instruction);
  SpirvModule& module = shader.module;
  Words operands;
  for (const llvm::Value* operand : llvm::cast<llvm::CallInst>(instruction).args()) {
    operands.push_back(shader.values.get(operand));
  }
  const Id type = instruction.getType()->isVoidTy() ? 0 : shader.values.type(instruction.getType());
  const auto builtin = [&] { return static_cast<spv::BuiltIn>(call->number); };
  const auto array_word = [&] {
    return word_in(module, shader.arrays.at(call->number), operands[0]);
  };

  switch (call->operation) {
    case Operation::word:
      return module.compute(spv::OpLoad, type,
                            {word_in(module, {shader.push_constants, spv::StorageClassPushConstant},
                                     module.word(call->number))});
    case Operation::join:
      return module.compute(
          spv::OpBitcast, type,
          {module.compute(spv::OpCompositeConstruct,
                          module.type(spv::OpTypeVector, {module.integer(32), 2}), operands)});
    case Operation::subgroup_builtin:
      shader.features.need(device_abi::kVulkanSubgroups);
      module.require(spv::CapabilityGroupNonUniform);
      return module.builtin(builtin(), type);
    case Operation::builtin_x:
      return builtin_component(module, builtin(), 0);
    case Operation::builtin_y:
      return builtin_component(module, builtin(), 1);
    case Operation::builtin_z:
      return builtin_component(module, builtin(), 2);
    case Operation::core:
      return module.compute(static_cast<spv::Op>(call->number), type, operands);
    case Operation::glsl:
      return keep_exact(shader, instruction, module.glsl(call->number, type, operands));
    case Operation::array_load:
      return module.compute(spv::OpLoad, type, {array_word()});
    case Operation::array_store:
      module.perform(spv::OpStore, {array_word(), operands[1]});
      break;
    case Operation::array_atomic:
      return update_array(shader, call->number, operands);
    case Operation::subgroup:
      shader.features.need(device_abi::kVulkanSubgroups);
      return across_subgroup(module, static_cast<spv::Op>(call->number), type, operands);
    case Operation::barrier:
      barrier(module);
      break;
  }
  return 0;
}

}  // namespace kiln::compiler::vulkan

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include "compiler/vulkan/instructions.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::AtomicRMWInst;
using llvm::Instruction;

class AccessWriter {
 public:
  AccessWriter(ShaderState& shader, const Instruction& access)
      : shader_(shader),
        module_(shader.module),
        values_(shader.values),
        access_(access),
        type_(access.getAccessType()),
        bits_(width_of(type_)),
        // Floats have no atomic load, store or exchange of their own.
        as_bits_(access.isAtomic() && type_->isFloatingPointTy() && !adds_floats()),
        stored_(as_bits_ || bits_ < 32 ? module_.integer(bits_) : values_.type(type_)) {
    require_features();
    Id address = values_.get(access.getOperand(llvm::isa<llvm::StoreInst>(access) ? 1 : 0));
    if (llvm::isa<llvm::LoadInst>(access) && !access.getParent()->isEntryBlock()) {
      address = vary(address);
    }
    pointer_ = module_.compute(spv::OpConvertUToPtr,
                               module_.pointer(spv::StorageClassPhysicalStorageBuffer, stored_),
                               {address});
  }

  Id write() {
    if (access_.isAtomic()) return atomic();
    std::uint32_t flags = spv::MemoryAccessAlignedMask;
    // A fence does not reach accesses that a GPU may serve from a cache of one core.
    if (access_.isVolatile() || shader_.has_fences) flags |= spv::MemoryAccessVolatileMask;
    if (llvm::isa<llvm::LoadInst>(access_)) {
      return from_memory(module_.compute(spv::OpLoad, stored_, {pointer_, flags, bits_ / 8}));
    }
    module_.perform(spv::OpStore, {pointer_, to_memory(0), flags, bits_ / 8});
    return 0;
  }

 private:
  bool adds_floats() const {
    const auto* update = llvm::dyn_cast<AtomicRMWInst>(&access_);
    return update != nullptr && update->getOperation() == AtomicRMWInst::FAdd;
  }

  // Adds a zero, which under kVulkanVaryLoads the driver cannot tell is the same in every lane.
  Id vary(Id address) {
    const Id word = module_.integer(32);
    const auto x_of = [&](spv::BuiltIn which) {
      const Id vector = module_.builtin(which, module_.type(spv::OpTypeVector, {word, 3}));
      return module_.compute(spv::OpCompositeExtract, word, {vector, 0});
    };
    const Id huge = module_.compute(spv::OpNot, word, {x_of(spv::BuiltInNumWorkgroups)});
    const Id never = module_.compute(spv::OpIEqual, module_.boolean(),
                                     {x_of(spv::BuiltInLocalInvocationId), huge});
    const Id zero = module_.compute(
        spv::OpSelect, word,
        {never, module_.specialised_word(device_abi::kVulkanVaryLoads, 0), module_.word(0)});
    return module_.compute(spv::OpIAdd, module_.integer(64),
                           {address, values_.resize(zero, 32, 64)});
  }

  void require_features() {
    const auto require = [&](spv::Capability capability, std::string_view feature) {
      module_.require(capability);
      shader_.features.need(feature);
    };
    if (bits_ == 8) require(spv::CapabilityStorageBuffer8BitAccess, device_abi::kVulkanStorage8);
    if (bits_ == 16) require(spv::CapabilityStorageBuffer16BitAccess, device_abi::kVulkanStorage16);
    if (adds_floats()) {
      module_.require(bits_ == 32 ? spv::CapabilityAtomicFloat32AddEXT
                                  : spv::CapabilityAtomicFloat64AddEXT);
    } else if (bits_ == 64 && access_.isAtomic()) {
      require(spv::CapabilityInt64Atomics, device_abi::kVulkanInt64Atomics);
    }
  }

  Id to_memory(unsigned operand) {
    const Id value = values_.get(access_.getOperand(operand));
    return as_bits_ ? module_.compute(spv::OpBitcast, stored_, {value})
                    : values_.resize(value, holder_of(type_), bits_);
  }

  Id from_memory(Id value) {
    return as_bits_ ? module_.compute(spv::OpBitcast, values_.type(type_), {value})
                    : values_.resize(value, bits_, holder_of(type_));
  }

  Id atomic_operand(unsigned operand) {
    const Id value = to_memory(operand);
    if (adds_floats() || llvm::isa<llvm::ConstantInt>(access_.getOperand(operand))) return value;
    return hide_origin(shader_, value, bits_);
  }

  Id atomic() {
    const Id scope = module_.word(spv::ScopeDevice);
    const Id relaxed = module_.word(spv::MemorySemanticsMaskNone);
    if (llvm::isa<llvm::LoadInst>(access_)) {
      return from_memory(module_.compute(spv::OpAtomicLoad, stored_, {pointer_, scope, relaxed}));
    }
    if (llvm::isa<llvm::StoreInst>(access_)) {
      module_.perform(spv::OpAtomicStore, {pointer_, scope, relaxed, to_memory(0)});
      return 0;
    }
    if (const auto* update = llvm::dyn_cast<AtomicRMWInst>(&access_)) {
      return from_memory(module_.compute(opcode_of(*update), stored_,
                                         {pointer_, scope, relaxed, atomic_operand(1)}));
    }
    const Id expected = atomic_operand(1);
    const Id old =
        module_.compute(spv::OpAtomicCompareExchange, stored_,
                        {pointer_, scope, relaxed, relaxed, atomic_operand(2), expected});
    const Id swapped = module_.compute(spv::OpIEqual, module_.boolean(), {old, expected});
    return module_.compute(spv::OpCompositeConstruct, values_.type(access_.getType()),
                           {old, swapped});
  }

  ShaderState& shader_;
  SpirvModule& module_;
  Values& values_;
  const Instruction& access_;
  const llvm::Type* type_;
  std::uint32_t bits_;
  bool as_bits_;
  Id stored_;  // The type in memory.
  Id pointer_ = 0;
};

}  // namespace

spv::Op opcode_of(const AtomicRMWInst& update) {
  switch (update.getOperation()) {
    case AtomicRMWInst::Xchg:
      return spv::OpAtomicExchange;
    case AtomicRMWInst::Add:
      return spv::OpAtomicIAdd;
    case AtomicRMWInst::Sub:
      return spv::OpAtomicISub;
    case AtomicRMWInst::And:
      return spv::OpAtomicAnd;
    case AtomicRMWInst::Or:
      return spv::OpAtomicOr;
    case AtomicRMWInst::Xor:
      return spv::OpAtomicXor;
    case AtomicRMWInst::Max:
      return spv::OpAtomicSMax;
    case AtomicRMWInst::Min:
      return spv::OpAtomicSMin;
    case AtomicRMWInst::UMax:
      return spv::OpAtomicUMax;
    case AtomicRMWInst::UMin:
      return spv::OpAtomicUMin;
    case AtomicRMWInst::FAdd:
      return spv::OpAtomicFAddEXT;
    default:
      refuse_instruction(update);
  }
}

Id hide_origin(ShaderState& shader, Id integer, std::uint32_t bits) {
  SpirvModule& module = shader.module;
  const Id word = module.integer(32);
  const Id group =
      module.builtin(spv::BuiltInWorkgroupId, module.type(spv::OpTypeVector, {word, 3}));
  const Id zero =
      module.compute(spv::OpShiftRightLogical, word,
                     {module.compute(spv::OpCompositeExtract, word, {group, 2}), module.word(31)});
  return module.compute(spv::OpIAdd, module.integer(bits),
                        {integer, shader.values.resize(zero, 32, bits)});
}

Id write_access(ShaderState& shader, const Instruction& instruction) {
  if (!llvm::isa<llvm::FenceInst>(instruction)) return AccessWriter(shader, instruction).write();
  SpirvModule& module = shader.module;
  module.perform(spv::OpMemoryBarrier, {module.word(spv::ScopeDevice),
                                        module.word(spv::MemorySemanticsAcquireReleaseMask |
                                                    spv::MemorySemanticsUniformMemoryMask)});
  return 0;
}

}  // namespace kiln::compiler::vulkan

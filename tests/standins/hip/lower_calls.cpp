#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>

#include "tests/standins/hip/float_instructions.hpp"
#include "tests/standins/hip/lowering.hpp"

namespace standin::hip {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Value;

/// Builds what replaces one call of an intrinsic.
class Replacement {
 public:
  Replacement(llvm::CallInst& call, const KernelInfo& info, std::uint32_t site)
      : call_(call), info_(info), builder_(&call), site_(builder_.getInt32(site)) {}

  /// Null if the intrinsic is not known.
  Value* build() {
    if (Value* value = position()) return value;
    if (Value* value = cross_lane()) return value;
    return arithmetic();
  }

 private:
  Value* operand(unsigned index) const { return call_.getArgOperand(index); }
  llvm::Type* type() const { return call_.getType(); }

  Value* position() {
    switch (call_.getIntrinsicID()) {
      case id::amdgcn_workitem_id_x:
        return ask(builder_, Query::thread_x, type());
      case id::amdgcn_workitem_id_y:
        return ask(builder_, Query::thread_y, type());
      case id::amdgcn_workitem_id_z:
        return ask(builder_, Query::thread_z, type());
      case id::amdgcn_workgroup_id_x:
        return ask(builder_, Query::block_x, type());
      case id::amdgcn_workgroup_id_y:
        return ask(builder_, Query::block_y, type());
      case id::amdgcn_workgroup_id_z:
        return ask(builder_, Query::block_z, type());
      case id::amdgcn_dispatch_ptr:
        return ask(builder_, Query::dispatch_packet, type());
      case id::amdgcn_kernarg_segment_ptr:
        return ask(builder_, Query::arguments, type());
      case id::amdgcn_implicitarg_ptr:
        return builder_.CreateConstGEP1_64(builder_.getInt8Ty(),
                                           ask(builder_, Query::arguments, type()),
                                           llvm::alignTo(info_.argument_bytes(), 8));
      case id::amdgcn_is_private:
        return call_host(builder_, type(), hooks::is_in,
                         {enumerator(builder_, Space::scratch), operand(0)});
      case id::amdgcn_is_shared:
        return call_host(builder_, type(), hooks::is_in,
                         {enumerator(builder_, Space::lds), operand(0)});
      case id::amdgcn_wavefrontsize:
        return builder_.getInt32(info_.wave_width);
      case id::amdgcn_mbcnt_lo:
        return count_lower_lanes(0);
      case id::amdgcn_mbcnt_hi:
        return count_lower_lanes(32);
      default:
        return nullptr;
    }
  }

  // The mask in the first operand covers the 32 lanes from `first_lane`.
  Value* count_lower_lanes(unsigned first_lane) {
    Value* one = builder_.getInt64(1);
    Value* lower = builder_.CreateSub(
        builder_.CreateShl(one, ask(builder_, Query::lane, one->getType())), one);
    Value* half = builder_.CreateTrunc(builder_.CreateLShr(lower, first_lane), type());
    return builder_.CreateAdd(
        builder_.CreateUnaryIntrinsic(id::ctpop, builder_.CreateAnd(half, operand(0))), operand(1));
  }

  Value* cross_lane() {
    switch (call_.getIntrinsicID()) {
      case id::amdgcn_s_barrier:
        return call_host(builder_, type(), hooks::barrier, {site_});
      case id::amdgcn_ds_bpermute:  // It addresses lanes in bytes.
        return read_lane(operand(1), builder_.CreateLShr(operand(0), 2));
      case id::amdgcn_readlane:
        return read_lane(operand(0), operand(1));
      case id::amdgcn_readfirstlane:
        return read_lane(operand(0), builder_.getInt32(0));
      case id::amdgcn_ballot:
        if (type()->getIntegerBitWidth() < info_.wave_width) {
          refuse_ir(call_, "a ballot narrower than the wave");
        }
        return call_host(builder_, type(), hooks::ballot,
                         {site_, builder_.CreateZExt(operand(0), builder_.getInt64Ty())});
      default:
        return nullptr;
    }
  }

  Value* read_lane(Value* value, Value* lane) {
    const std::uint64_t bits = call_.getDataLayout().getTypeSizeInBits(type());
    if (bits > 64 || type()->isPtrOrPtrVectorTy()) return nullptr;
    llvm::Type* integer = builder_.getIntNTy(bits);
    Value* word =
        builder_.CreateZExt(builder_.CreateBitCast(value, integer), builder_.getInt64Ty());
    word = call_host(builder_, word->getType(), hooks::read_lane, {site_, word, lane});
    return builder_.CreateBitCast(builder_.CreateTrunc(word, integer), type());
  }

  Value* arithmetic() {
    switch (call_.getIntrinsicID()) {
      case id::amdgcn_rcp:
        return in_double(isa::rcp);
      case id::amdgcn_rsq:
        return in_double(isa::rsq);
      case id::amdgcn_sqrt:
        return in_double(isa::sqrt);
      case id::amdgcn_exp2:
        return in_double(isa::exp2);
      case id::amdgcn_log:
        return in_double(isa::log2);
      case id::amdgcn_fract:
        return in_double(type()->isFloatTy() ? isa::fract_f32 : isa::fract_f64);
      case id::amdgcn_frexp_mant:
        return in_double(isa::frexp_mant);
      case id::amdgcn_frexp_exp:
        return in_double(isa::frexp_exp);
      case id::amdgcn_fmed3:
        return in_double(isa::med3);
      case id::amdgcn_trig_preop:
        return in_double(isa::trig_preop);
      case id::amdgcn_class:  // Its mask has the bits of llvm.is.fpclass.
        if (auto* mask = llvm::dyn_cast<llvm::ConstantInt>(operand(1))) {
          return builder_.createIsFPClass(operand(0), mask->getZExtValue() & llvm::fcAllFlags);
        }
        return nullptr;
      default:
        return nullptr;
    }
  }

  template <class Function>
  Value* in_double(Function* function) {
    if (!operand(0)->getType()->isFloatTy() && !operand(0)->getType()->isDoubleTy()) return nullptr;
    llvm::SmallVector<Value*> arguments;
    for (Value* argument : call_.args()) {
      const bool widens = argument->getType()->isFloatTy();
      arguments.push_back(widens ? builder_.CreateFPExt(argument, builder_.getDoubleTy())
                                 : argument);
    }
    if (type()->isIntegerTy()) return call_host(builder_, type(), function, arguments);
    return builder_.CreateFPTrunc(call_host(builder_, builder_.getDoubleTy(), function, arguments),
                                  type());
  }

  llvm::CallInst& call_;
  const KernelInfo& info_;
  llvm::IRBuilder<> builder_;
  Value* site_;
};

void replace(llvm::CallInst& call, Value* value) {
  call.replaceAllUsesWith(value);
  call.eraseFromParent();
}

void lower_portable_intrinsic(llvm::IntrinsicInst& call) {
  llvm::IRBuilder<> builder(&call);
  switch (call.getIntrinsicID()) {
    case id::trap:
    case id::debugtrap:
      return replace(call, call_host(builder, call.getType(), hooks::trap));
    case id::fmuladd:  // The GPU fuses it, whether the host would or not.
      return replace(call, builder.CreateFMA(call.getArgOperand(0), call.getArgOperand(1),
                                             call.getArgOperand(2)));
    case id::sin:
    case id::cos:
    case id::pow:
      refuse_ir(call, "what the host computes accurately and the GPU does not");
    default:
      if (call.mayReadOrWriteMemory() && !call.isAssumeLikeIntrinsic() &&
          !llvm::isa<llvm::MemIntrinsic>(call)) {
        refuse_ir(call, "an unchecked access to memory");
      }
  }
}

void lower_call(llvm::CallInst& call, const KernelInfo& info, std::uint32_t site) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr) refuse_ir(call, "inline assembly or an indirect call");
  if (callee->getName().starts_with("llvm.amdgcn.")) {
    Value* value = Replacement(call, info, site).build();
    if (value == nullptr) refuse_ir(call, "an unknown intrinsic");
    replace(call, value);
  } else if (callee->getIntrinsicID() != id::not_intrinsic && !callee->isTargetIntrinsic()) {
    lower_portable_intrinsic(llvm::cast<llvm::IntrinsicInst>(call));
  } else if (callee->isDeclaration()) {
    refuse_ir(call, "a call of an undefined function");
  } else {
    call.setCallingConv(llvm::CallingConv::C);
  }
}

}  // namespace

void lower_calls(llvm::Module& module, const KernelInfo& info) {
  std::uint32_t site = 0;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
        lower_call(*call, info, site++);
      } else if (llvm::isa<llvm::UnreachableInst>(instruction)) {
        llvm::IRBuilder<> builder(&instruction);
        call_host(builder, builder.getVoidTy(), hooks::unreachable);
      }
    }
  }
}

}  // namespace standin::hip

// The steps are written one after another, each within a branch that skips it and all that it
// dominates when no lane arrives. An edge does not jump: it notes who arrives, and sets the phis.
#include "compiler/cpu/lanes/control.hpp"

#include <llvm/IR/PatternMatch.h>

#include "compiler/cpu/lanes/checks.hpp"
#include "compiler/cpu/lanes/instructions.hpp"
#include "compiler/cpu/lanes/memory.hpp"

namespace kiln::compiler::lanes {
namespace {

using llvm::BasicBlock;
using llvm::Value;
using namespace llvm::PatternMatch;

class ControlBuilder {
 public:
  ControlBuilder(Pack& pack, Failures& failures)
      : pack_(pack), builder_(pack.builder), shapes_(pack.plan.shapes), failures_(failures) {}

  // Emits a step and all that it dominates.
  void emit_from(const Step& step, Value* active) {
    for (const Step* next = &step; next != nullptr;) next = emit_step(*next, active);
  }

 private:
  // Returns the child that the same lanes go on to, if any. It is always the last.
  const Step* emit_step(const Step& step, Value* active) {
    for (const Step* child : step.children) {
      if (!child->always) expect_arrivals(child->block, shapes_.is_partial(*child));
      for (llvm::PHINode& phi : child->block->phis()) start_phi(phi);
    }
    pack_.active = active;
    step.body != nullptr ? emit_loop(step) : emit_block(*step.block);
    for (const Step* child : step.children) {
      if (child->always) return child;
      Value* arrived = pack_.read(arrivals_.at(child->block));
      const bool is_mask = arrived->getType()->isVectorTy();
      Value* taken = is_mask ? pack_.any(arrived) : arrived;
      const auto emit = [&] { emit_from(*child, is_mask ? arrived : active); };
      child->rare ? pack_.usually(builder_.CreateNot(taken), [] {}, emit) : pack_.when(taken, emit);
    }
    return nullptr;
  }

  void expect_arrivals(const BasicBlock* block, bool by_lane) {
    llvm::Type* type = by_lane ? pack_.widen(builder_.getInt1Ty()) : builder_.getInt1Ty();
    arrivals_[block] = pack_.variable(type);
    builder_.CreateStore(llvm::Constant::getNullValue(type), arrivals_[block]);
  }

  // The poison tells LLVM that nothing is carried over from the last pass of a loop.
  void start_phi(const llvm::PHINode& phi) {
    llvm::Type* type = shapes_(&phi).varying() ? pack_.widen(phi.getType()) : phi.getType();
    phis_[&phi] = pack_.variable(type);
    builder_.CreateStore(llvm::PoisonValue::get(type), phis_[&phi]);
  }

  void emit_loop(const Step& loop) {
    const bool splits = shapes_.splits(loop);
    Value* entering = pack_.active;
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* pass = pack_.new_block();
    builder_.CreateBr(pass);
    builder_.SetInsertPoint(pass);
    llvm::PHINode* staying = splits ? builder_.CreatePHI(entering->getType(), 2) : nullptr;
    if (splits) {
      count_passes(loop, before, staying);
      limits_[loop.block] = pack_.variable(builder_.getInt1Ty());
      builder_.CreateStore(builder_.getTrue(), limits_[loop.block]);
    }
    expect_arrivals(loop.block, splits);
    emit_from(*loop.body, splits ? staying : entering);

    Value* again = pack_.read(arrivals_.at(loop.block));
    if (splits) {
      staying->addIncoming(entering, before);
      staying->addIncoming(again, builder_.GetInsertBlock());
    }
    Value* repeats = splits ? pack_.any(again) : again;
    if (splits) repeats = builder_.CreateLogicalAnd(pack_.read(limits_.at(loop.block)), repeats);
    BasicBlock* after = pack_.new_block();
    builder_.CreateCondBr(repeats, pass, after);
    builder_.SetInsertPoint(after);
  }

  // A counter that leaves a loop is quicker to keep for each lane, by subtracting the mask, than to
  // broadcast and blend in every pass.
  void count_passes(const Step& loop, BasicBlock* before, Value* staying) {
    const llvm::Loop& blocks = pack_.plan.flow.loop_of(loop);
    for (llvm::PHINode& counter : loop.block->phis()) {
      Value* next = counter.getIncomingValueForBlock(blocks.getLoopLatch());
      if (!shapes_(&counter).uniform() || !match(next, m_Add(m_Specific(&counter), m_One()))) {
        continue;
      }
      llvm::AllocaInst* counts = pack_.variable(pack_.widen(counter.getType()));
      {
        const llvm::IRBuilderBase::InsertPointGuard guard(builder_);
        builder_.SetInsertPoint(before->getTerminator());
        builder_.CreateStore(
            pack_.vector(counter.getIncomingValueForBlock(blocks.getLoopPreheader())), counts);
      }
      Value* counted = builder_.CreateSub(pack_.read(counts),
                                          builder_.CreateSExt(staying, counts->getAllocatedType()));
      builder_.CreateStore(counted, counts);
      for (const llvm::User* user : next->users()) {
        const auto* result = llvm::dyn_cast<llvm::PHINode>(user);
        if (result == nullptr || result->getNumIncomingValues() != 1) continue;
        const Step& from = pack_.plan.flow.step_of(result->getIncomingBlock(0));
        if (from.loop == &loop && pack_.plan.flow.step_of(result->getParent()).loop == loop.loop) {
          counted_[result] = counted;
        }
      }
    }
  }

  void emit_block(BasicBlock& block) {
    const Neighbours* last_group = nullptr;
    for (llvm::Instruction& instruction : block) {
      if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
        Value* value = pack_.read(phis_.at(phi));
        shapes_(phi).varying() ? pack_.set_vector(phi, value)
                               : pack_.set_run(phi, {value, builder_.getTrue()});
      } else if (const Neighbours* group = pack_.plan.groups.of(instruction)) {
        if (std::exchange(last_group, group) != group) emit_accesses(pack_, *group);
      } else if (is_check(instruction)) {
        failures_.emit_check(llvm::cast<llvm::CallInst>(instruction));
      } else if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
        for (unsigned edge = 0; edge < branch->getNumSuccessors(); ++edge) {
          set_phis(block, *branch->getSuccessor(edge));
          note_arrivals(*branch, edge);
        }
      } else if (!llvm::isa<llvm::AllocaInst, llvm::ReturnInst>(instruction)) {
        emit_instruction(pack_, instruction);
      }
    }
  }

  // Whether a lane takes this edge does not matter: one that comes by a later edge is set again.
  void set_phis(const BasicBlock& from, BasicBlock& to) {
    for (const llvm::PHINode& phi : to.phis()) {
      if (Value* counted = counted_.lookup(&phi)) {
        builder_.CreateStore(counted, phis_.at(&phi));
        continue;
      }
      Value* incoming = phi.getIncomingValueForBlock(&from);
      Value* value = shapes_(&phi).varying() ? pack_.vector(incoming) : pack_.first(incoming);
      if (shapes_.is_join(&to)) {
        value = builder_.CreateSelect(pack_.active, value, pack_.read(phis_.at(&phi)));
      }
      builder_.CreateStore(value, phis_.at(&phi));
    }
  }

  // Where two conditions must both be `wanted` and one is uniform, returns that and leaves the
  // other in `condition`.
  Value* take_uniform_part(Value*& condition, bool wanted) const {
    Value* a = nullptr;
    Value* b = nullptr;
    if (wanted ? !match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
               : !match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
      return nullptr;
    }
    if (shapes_(b).uniform()) std::swap(a, b);
    if (!shapes_(a).uniform()) return nullptr;
    condition = b;
    return a;
  }

  void note_arrivals(const llvm::BranchInst& branch, unsigned edge) {
    llvm::AllocaInst* arrivals = arrivals_.lookup(branch.getSuccessor(edge));
    if (arrivals == nullptr) return;
    const bool by_lane = arrivals->getAllocatedType()->isVectorTy();
    const auto towards = [&](Value* taken) {
      return edge == 0 ? taken : builder_.CreateNot(taken);
    };
    Value* condition = branch.isConditional() ? branch.getCondition() : builder_.getTrue();
    if (llvm::AllocaInst* limit = limits_.lookup(branch.getSuccessor(edge))) {
      if (Value* uniform = take_uniform_part(condition, edge == 0)) {
        builder_.CreateStore(builder_.CreateFreeze(towards(pack_.first(uniform))), limit);
      }
    }
    Value* arrived = nullptr;
    if (!shapes_(condition).uniform()) {
      // If the lanes come as one after parting here, this is where they all meet again.
      arrived = by_lane ? pack_.active_where(towards(pack_.vector(condition))) : builder_.getTrue();
    } else if (by_lane) {
      arrived = builder_.CreateSelect(towards(pack_.first(condition)), pack_.active,
                                      llvm::Constant::getNullValue(pack_.active->getType()));
    } else {
      arrived = towards(pack_.first(condition));
    }
    builder_.CreateStore(builder_.CreateOr(pack_.read(arrivals), arrived), arrivals);
  }

  Pack& pack_;
  llvm::IRBuilder<>& builder_;
  const Shapes& shapes_;
  Failures& failures_;
  // A mask where only some lanes may come, and otherwise an i1. None where all surely do.
  llvm::DenseMap<const BasicBlock*, llvm::AllocaInst*> arrivals_;
  llvm::DenseMap<const llvm::PHINode*, llvm::AllocaInst*> phis_;
  // For a loop's header, the part of the test for another pass that needs no mask: `k < limit`.
  llvm::DenseMap<const BasicBlock*, llvm::AllocaInst*> limits_;
  llvm::DenseMap<const llvm::PHINode*, Value*> counted_;
};

}  // namespace

void emit_item(Pack& pack, Failures& failures) {
  ControlBuilder(pack, failures).emit_from(pack.plan.flow.entry(), pack.active);
}

}  // namespace kiln::compiler::lanes

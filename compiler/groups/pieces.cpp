#include "compiler/groups/pieces.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/item.hpp"
#include "compiler/passes/arguments.hpp"
#include "compiler/passes/sites.hpp"

namespace kiln::compiler {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Value;

// No other item runs within a piece, as far as a kernel without races can tell. A pointer that is
// kept across a barrier comes back from memory, where LLVM would take it for another.
void mark_unaliased_in_pieces(llvm::Function& item, const Signature& signature,
                              const Variant& variant) {
  mark_unaliased(item, signature.index_rank, lay_out_arguments(signature), variant);
  for (unsigned shared = GroupParameters(signature).shared; shared < item.arg_size(); ++shared) {
    item.addParamAttr(shared, llvm::Attribute::NoAlias);
  }
  for (llvm::Argument& parameter : item.args()) {
    if (parameter.hasNoAliasAttr() && llvm::PointerMayBeCaptured(&parameter, true)) {
      parameter.removeAttr(llvm::Attribute::NoAlias);
    }
  }
}

// Between an integer and the wider one that holds it in memory.
Value* resize(llvm::IRBuilder<>& builder, Value* value, llvm::Type* type) {
  return type->isIntegerTy() ? builder.CreateZExtOrTrunc(value, type) : value;
}

// Makes the piece that follows one barrier, or that starts the item, from a copy of the item.
class PieceMaker {
 public:
  PieceMaker(llvm::Function& item, const Crossings& crossings, std::optional<unsigned> barrier,
             Pieces& cut)
      : crossings_(crossings),
        barrier_(barrier),
        cut_(cut),
        function_(llvm::CloneFunction(&item, copies_)),
        builder_(item.getContext()) {}

  Piece make(const Shape& group, Keeping keeping) {
    if (barrier_) {
      piece_.site = crossings_.barriers[*barrier_].site;
      piece_.combining = crossings_.barriers[*barrier_].combining;
    }
    keep_own_blocks();
    if (piece_.exits.size() > 1) add_choice();
    add_inputs();
    builder_.SetInsertPoint(function_->getEntryBlock().getTerminator());
    if (keeping == Keeping::in_arrays) number_ = number_in(group);
    connect_variables();
    piece_.function = function_;
    return std::move(piece_);
  }

 private:
  struct Exit {
    llvm::ReturnInst* end;
    unsigned piece;
  };

  template <class T>
  T* copy_of(T* original) const {
    return llvm::cast_or_null<T>(copies_.lookup(original));
  }

  void keep_own_blocks() {
    BasicBlock& first = function_->getEntryBlock();
    BasicBlock* entry = BasicBlock::Create(builder_.getContext(), "", function_, &first);
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(first)) {
      if (llvm::isa<AllocaInst>(instruction)) instruction.moveBefore(*entry, entry->end());
    }
    llvm::BranchInst::Create(barrier_ ? copy_of(crossings_.barriers[*barrier_].after) : &first,
                             entry);
    llvm::DenseMap<const BasicBlock*, unsigned> next;
    for (const auto [number, barrier] : llvm::enumerate(crossings_.barriers)) {
      BasicBlock* before = copy_of(barrier.before);
      llvm::ReplaceInstWithInst(before->getTerminator(),
                                llvm::ReturnInst::Create(builder_.getContext()));
      next[before] = number + 1;
    }
    for (BasicBlock* block : llvm::depth_first(entry)) {
      auto* end = llvm::dyn_cast<llvm::ReturnInst>(block->getTerminator());
      if (end == nullptr) continue;
      const unsigned piece = next.lookup_or(block, kItemEnd);
      exits_.push_back({end, piece});
      if (!llvm::is_contained(piece_.exits, piece)) piece_.exits.push_back(piece);
    }
    llvm::EliminateUnreachableBlocks(*function_);
  }

  void add_choice() {
    const bool varies = llvm::any_of(piece_.exits, [&](unsigned piece) {
      return piece != kItemEnd && crossings_.barriers[piece - 1].may_be_partial;
    });
    piece_.choice = cut_.variables.size();
    cut_.variables.push_back(
        {builder_.getInt32Ty(), llvm::Align(4), varies ? Kept::varying : Kept::uniform});
  }

  static bool is_stored(const AllocaInst& memory) {
    return llvm::any_of(memory.users(), llvm::IsaPred<llvm::StoreInst>);
  }

  bool arrives(const Crossings::Variable& variable) const {
    return barrier_ && variable.crosses.test(*barrier_);
  }

  bool leaves(const Crossings::Variable& variable, const Exit& exit) const {
    return exit.piece != kItemEnd && variable.crosses.test(exit.piece - 1) &&
           is_stored(*copy_of(variable.memory));
  }

  void add_inputs() {
    for (const auto& [number, variable] : llvm::enumerate(crossings_.variables)) {
      if (copy_of(variable.memory)->use_empty()) continue;
      const bool is_uniform = variable.kept == Kept::uniform;
      const auto position = static_cast<unsigned>(number);
      if (is_uniform && arrives(variable)) piece_.inputs.push_back({position, true});
      if (variable.kept == Kept::local || (!is_uniform && arrives(variable)) ||
          llvm::any_of(exits_, [&](const Exit& exit) { return leaves(variable, exit); })) {
        piece_.inputs.push_back({position, false});
      }
    }
    if (piece_.choice) piece_.inputs.push_back({*piece_.choice, false});

    llvm::Type* address = builder_.getPtrTy(function_->getDataLayout().getAllocaAddrSpace());
    std::vector<llvm::Type*> types;
    types.reserve(piece_.inputs.size());
    for (const Piece::Input& input : piece_.inputs) {
      types.push_back(input.by_value ? cut_.variables[input.variable].type : address);
    }
    first_input_ = function_->arg_size();
    function_ = &add_parameters(*function_, types);
  }

  Value* number_in(const Shape& group) {
    Value* number = function_->getArg(0);
    for (int axis = 1; axis < group.rank(); ++axis) {
      number = builder_.CreateNSWAdd(builder_.CreateNSWMul(number, builder_.getInt64(group[axis])),
                                     function_->getArg(axis));
    }
    return number;
  }

  Value* own_address(llvm::Argument& parameter, const KeptVariable& variable) {
    // A local array's address can also be among what is kept.
    if (variable.kept != Kept::local) parameter.addAttr(llvm::Attribute::NoAlias);
    parameter.addAttr(llvm::Attribute::getWithAlignment(builder_.getContext(), variable.alignment));
    if (number_ == nullptr || variable.kept == Kept::uniform) return &parameter;
    return builder_.CreateInBoundsGEP(variable.type, &parameter, number_);
  }

  void connect(const Crossings::Variable& variable, llvm::Argument& parameter, bool by_value,
               const KeptVariable& kept) {
    AllocaInst* memory = copy_of(variable.memory);
    if (by_value) {
      arrivals_.emplace_back(&parameter, memory);
      return;
    }
    Value* address = own_address(parameter, kept);
    if (variable.kept == Kept::local) {
      if (!llvm::PointerMayBeCaptured(variable.memory, true)) {
        parameter.addAttr(llvm::Attribute::NoAlias);
      }
      local_arrays_.emplace_back(memory, address);
      return;
    }
    if (variable.kept == Kept::varying && arrives(variable)) {
      arrivals_.emplace_back(builder_.CreateLoad(kept.type, address), memory);
    }
    for (const Exit& exit : exits_) {
      if (!leaves(variable, exit)) continue;
      llvm::IRBuilder<> at_end(exit.end);
      Value* value = at_end.CreateLoad(memory->getAllocatedType(), memory);
      at_end.CreateStore(resize(at_end, value, kept.type), address);
    }
  }

  void connect_variables() {
    for (const auto& [position, input] : llvm::enumerate(piece_.inputs)) {
      llvm::Argument& parameter = *function_->getArg(first_input_ + position);
      const KeptVariable& kept = cut_.variables[input.variable];
      if (input.variable != piece_.choice) {
        connect(crossings_.variables[input.variable], parameter, input.by_value, kept);
        continue;
      }
      Value* address = own_address(parameter, kept);
      for (const Exit& exit : exits_) {
        llvm::IRBuilder<>(exit.end).CreateStore(builder_.getInt32(exit.piece), address);
      }
    }
    for (const auto& [value, memory] : arrivals_) {
      builder_.CreateStore(resize(builder_, value, memory->getAllocatedType()), memory);
    }
    std::vector<AllocaInst*> promoted;
    for (const Crossings::Variable& variable : crossings_.variables) {
      AllocaInst* memory = copy_of(variable.memory);
      if (variable.kept != Kept::local || memory->use_empty()) promoted.push_back(memory);
    }
    for (const auto& [memory, address] : local_arrays_) {
      memory->replaceAllUsesWith(address);
      memory->eraseFromParent();
    }
    llvm::DominatorTree dominators(*function_);
    llvm::PromoteMemToReg(promoted, dominators);
  }

  const Crossings& crossings_;
  std::optional<unsigned> barrier_;
  Pieces& cut_;
  llvm::ValueToValueMapTy copies_;
  llvm::Function* function_;
  llvm::IRBuilder<> builder_;
  Piece piece_;
  std::vector<Exit> exits_;
  unsigned first_input_ = 0;
  Value* number_ = nullptr;
  std::vector<std::pair<Value*, AllocaInst*>> arrivals_;
  std::vector<std::pair<AllocaInst*, Value*>> local_arrays_;
};

KeptVariable describe(const Crossings::Variable& variable) {
  const AllocaInst& memory = *variable.memory;
  const llvm::DataLayout& layout = memory.getDataLayout();
  llvm::Type* type = memory.getAllocatedType();
  if (type->isIntegerTy()) {  // A vector of odd integers is not laid out as an array of them.
    type = llvm::Type::getIntNTy(type->getContext(), layout.getTypeAllocSizeInBits(type));
  }
  if (variable.kept != Kept::local) return {type, layout.getABITypeAlign(type), variable.kept};
  const std::uint64_t bytes = memory.getAllocationSize(layout).value_or(llvm::TypeSize::getZero());
  return {llvm::ArrayType::get(llvm::Type::getInt8Ty(type->getContext()),
                               llvm::alignTo(bytes, memory.getAlign())),
          memory.getAlign(), Kept::local};
}

}  // namespace

Pieces cut_at_barriers(llvm::Function& item, const Signature& signature, const Variant& variant,
                       Keeping keeping) {
  const Crossings crossings = find_crossings(item, signature.index_rank);
  mark_unaliased_in_pieces(item, signature, variant);
  Pieces cut;
  for (const Crossings::Variable& variable : crossings.variables) {
    cut.variables.push_back(describe(variable));
  }
  for (unsigned number = 0; number <= crossings.barriers.size(); ++number) {
    const auto barrier = number == 0 ? std::nullopt : std::optional(number - 1);
    cut.pieces.push_back(PieceMaker(item, crossings, barrier, cut).make(signature.group, keeping));
  }
  item.eraseFromParent();
  return cut;
}

void pass_variables(llvm::IRBuilder<>& builder, const Pieces& cut, const Piece& piece,
                    llvm::ArrayRef<Value*> addresses, std::vector<Value*>& arguments) {
  for (const Piece::Input& input : piece.inputs) {
    Value* address = addresses[input.variable];
    arguments.push_back(input.by_value ? builder.CreateFreeze(builder.CreateLoad(
                                             cut.variables[input.variable].type, address))
                                       : address);
  }
}

void branch_to_exit(llvm::IRBuilder<>& builder, const Piece& piece, Value* choice,
                    llvm::ArrayRef<BasicBlock*> starts) {
  BasicBlock* first = starts[piece.exits.empty() ? kItemEnd : piece.exits.front()];
  if (!piece.choice) {
    builder.CreateBr(first);
    return;
  }
  llvm::SwitchInst* branch = builder.CreateSwitch(choice, first);
  for (const unsigned exit : llvm::drop_begin(piece.exits)) {
    branch->addCase(builder.getInt32(exit), starts[exit]);
  }
}

void fail_at_barrier(llvm::IRBuilder<>& builder, const Pieces& cut, const Piece& piece, Value* own,
                     Value* first) {
  Value* barrier =
      builder.CreateSelect(builder.CreateICmpEQ(own, builder.getInt32(kItemEnd)), first, own);
  Value* site = builder.getInt32(0);
  for (const unsigned next : piece.exits) {
    site = builder.CreateSelect(builder.CreateICmpEQ(barrier, builder.getInt32(next)),
                                builder.getInt32(cut.pieces[next].site), site);
  }
  builder.CreateCall(declare_report(*builder.GetInsertBlock()->getModule(), true), site);
  builder.CreateUnreachable();
}

std::vector<Value*> places_in_group(llvm::IRBuilder<>& builder, const Shape& group, Value* number) {
  std::vector<Value*> places(group.rank());
  for (int axis = group.rank() - 1; axis > 0; --axis) {
    Value* extent = llvm::ConstantInt::get(number->getType(), group[axis]);
    places[axis] = builder.CreateZExt(builder.CreateURem(number, extent), builder.getInt64Ty());
    number = builder.CreateUDiv(number, extent);
  }
  places.front() = builder.CreateZExt(number, builder.getInt64Ty());
  return places;
}

}  // namespace kiln::compiler

#include "compiler/passes/field_marks.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <kiln/kernel/field_abi.hpp>

#include "compiler/diagnostics.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/guards.hpp"

namespace kiln::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr llvm::StringRef kCellMark = "__kiln_field_cell";
constexpr llvm::StringRef kAnswerMark = "__kiln_field_answer";
constexpr llvm::StringRef kChangeMark = "__kiln_field_change";
constexpr llvm::StringRef kWordMark = "__kiln_field_word";
// The further operands of a cell's mark.
constexpr unsigned kWritable = 6;
constexpr unsigned kLabel = 7;
constexpr unsigned kRank = 8;

bool calls(const Instruction& instruction, llvm::StringRef name) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

// A program can declare these names itself.
void check_type(const llvm::CallInst& call) {
  llvm::IRBuilder<> types(call.getContext());
  llvm::Type* pointer = types.getPtrTy();
  llvm::Type* number = types.getInt32Ty();
  llvm::Type* wide = types.getInt64Ty();
  llvm::FunctionType* expected =
      llvm::FunctionType::get(types.getVoidTy(), {pointer, number}, false);
  if (is_cell_mark(call)) {
    expected = llvm::FunctionType::get(
        pointer, {pointer, pointer, wide, wide, wide, wide, number, wide, number}, false);
  } else if (is_answer_mark(call)) {
    expected =
        llvm::FunctionType::get(number, {pointer, number, wide, wide, wide, wide, number}, false);
  } else if (calls(call, kWordMark)) {
    expected = llvm::FunctionType::get(number, {pointer}, false);
  }
  if (call.getFunctionType() != expected) refuse(call, "this function is Kiln's own to call");
}

// Follows the addresses of cells to the instructions that write through them.
class WriteGuards {
 public:
  explicit WriteGuards(llvm::ArrayRef<llvm::CallInst*> cells) {
    for (llvm::CallInst* cell : cells) {
      const auto* known = llvm::dyn_cast<llvm::ConstantInt>(cell->getArgOperand(kWritable));
      if (known == nullptr || known->isZero()) addresses_.insert(cell);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (std::size_t next = 0; next < addresses_.size(); ++next) {
      for (llvm::Use& use : addresses_[next]->uses()) visit(use);
    }
  }

  void add() {
    for (llvm::Use* use : writes_) guard(*use, "was written to");
    for (llvm::Use* use : escapes_) guard(*use, "had its address stored, which counts as a write");
  }

 private:
  void visit(llvm::Use& use) {
    auto* user = llvm::cast<Instruction>(use.getUser());
    if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst, llvm::FreezeInst>(
            user)) {
      addresses_.insert(user);
    } else if (llvm::isa<llvm::StoreInst>(user)) {
      (use.getOperandNo() == 1 ? writes_ : escapes_).push_back(&use);
    } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(user)) {
      (use.getOperandNo() == 0 ? writes_ : escapes_).push_back(&use);
    } else if (llvm::isa<llvm::MemIntrinsic>(user)) {
      if (use.getOperandNo() == 0) writes_.push_back(&use);
    } else if (!llvm::isa<llvm::LoadInst, llvm::ICmpInst, llvm::CallInst>(user)) {
      escapes_.push_back(&use);
    }
  }

  // An i32 that is 0 where `address` is in an inactive cell.
  Value* writable(Value* address) {
    llvm::Type* type = llvm::Type::getInt32Ty(address->getContext());
    if (!addresses_.contains(address)) return llvm::ConstantInt::get(type, 1);
    if (Value* known = writable_.lookup(address)) return known;
    auto* source = llvm::cast<Instruction>(address);
    llvm::IRBuilder<> builder(source);
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(source)) {
      llvm::PHINode* twin = builder.CreatePHI(type, phi->getNumIncomingValues());
      writable_[address] = twin;
      for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
        twin->addIncoming(writable(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
      }
      return twin;
    }
    Value* result = nullptr;
    if (llvm::isa<llvm::SelectInst>(source)) {
      Value* first = writable(source->getOperand(1));
      result = builder.CreateSelect(source->getOperand(0), first, writable(source->getOperand(2)));
    } else {
      result =
          is_cell_mark(*source) ? source->getOperand(kWritable) : writable(source->getOperand(0));
    }
    return writable_[address] = result;
  }

  void guard(llvm::Use& use, const std::string& what) {
    auto* user = llvm::cast<Instruction>(use.getUser());
    Value* allowed = writable(use.get());
    llvm::IRBuilder<> builder(user);
    Instruction* end = llvm::SplitBlockAndInsertIfThen(builder.CreateIsNull(allowed), user, true);
    builder.SetInsertPoint(end);

    std::string subject = "an inactive cell of a field";
    std::string kinds;
    std::vector<Value*> words;
    auto* cell = llvm::dyn_cast<llvm::CallInst>(llvm::getUnderlyingObject(use.get(), 0));
    const auto* rank = cell != nullptr && is_cell_mark(*cell)
                           ? llvm::dyn_cast<llvm::ConstantInt>(cell->getArgOperand(kRank))
                           : nullptr;
    if (rank != nullptr) {
      const auto axes = static_cast<unsigned>(rank->getLimitedValue(device_abi::kMaxRank));
      subject = "the inactive cell {} of {}";
      kinds = "[" + std::string(axes, 'i') + "]v";
      for (unsigned place = device_abi::kMaxRank - axes; place < device_abi::kMaxRank; ++place) {
        words.push_back(cell->getArgOperand(mark::kCoordinates + place));
      }
      words.push_back(cell->getArgOperand(kLabel));
    }
    insert_failure(*end, user->getDebugLoc(), subject + " " + what + "; activate() it first", kinds,
                   words);
  }

  llvm::SmallSetVector<Value*, 16> addresses_;
  llvm::DenseMap<Value*, Value*> writable_;
  std::vector<llvm::Use*> writes_;
  std::vector<llvm::Use*> escapes_;
};

using Fields = llvm::DenseMap<const Value*, Parameter*>;

void find_fields(std::vector<Parameter>& parameters, llvm::Argument*& next, Fields& fields) {
  for (Parameter& parameter : parameters) {
    if (parameter.kind == ParameterKind::pack) {
      find_fields(parameter.members, next, fields);
      continue;
    }
    if (parameter.kind == ParameterKind::field) fields[next] = &parameter;
    next += parameter_count({.kind = parameter.kind, .rank = parameter.rank});
  }
}

// A field that is chosen at run time can be any writable one.
void note_change(const llvm::CallInst& call, const Fields& fields) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(1));
  const std::int64_t change = known != nullptr ? known->getSExtValue() : -1;
  const Parameter* only = fields.lookup(call.getArgOperand(0));
  for (Parameter* field : fields.values()) {
    if (!field->writable || (only != nullptr && field != only)) continue;
    field->activates |= (change & device_abi::kActivates) != 0;
    field->deactivates |= (change & device_abi::kDeactivates) != 0;
  }
}

// While no item changes the trees, their loads can be merged, moved and cached.
void load_word(llvm::CallInst& mark, bool trees_change) {
  llvm::LoadInst* load = llvm::IRBuilder<>(&mark).CreateAlignedLoad(
      mark.getType(), mark.getArgOperand(0), llvm::Align::Of<std::uint32_t>());
  if (trees_change) load->setAtomic(llvm::AtomicOrdering::Monotonic);
  mark.replaceAllUsesWith(load);
  mark.eraseFromParent();
}

}  // namespace

bool is_cell_mark(const Instruction& instruction) { return calls(instruction, kCellMark); }

bool is_answer_mark(const Instruction& instruction) { return calls(instruction, kAnswerMark); }

void read_field_marks(llvm::Function& item, Signature& signature) {
  Fields fields;
  llvm::Argument* next = item.arg_begin() + signature.index_rank;
  find_fields(signature.parameters, next, fields);

  std::vector<llvm::CallInst*> cells;
  std::vector<llvm::CallInst*> words;
  bool changes = false;
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item))) {
    const bool is_change = calls(instruction, kChangeMark);
    const bool is_word = calls(instruction, kWordMark);
    if (!is_change && !is_word && !is_cell_mark(instruction) && !is_answer_mark(instruction))
      continue;
    auto& call = llvm::cast<llvm::CallInst>(instruction);
    check_type(call);
    if (is_word) {
      words.push_back(&call);
      continue;
    }
    if (is_change) {
      note_change(call, fields);
      changes = true;
      call.eraseFromParent();
      continue;
    }
    if (is_cell_mark(call)) cells.push_back(&call);
    call.setAttributes({});
    llvm::Function& callee = *call.getCalledFunction();
    callee.setAttributes({});
    callee.setDoesNotAccessMemory();
    callee.setDoesNotThrow();
    callee.setWillReturn();
  }
  for (llvm::CallInst* word : words) load_word(*word, changes);
  WriteGuards(cells).add();
}

bool remove_field_marks(llvm::Function& item) {
  bool found = false;
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item))) {
    if (!is_cell_mark(instruction) && !is_answer_mark(instruction)) continue;
    instruction.replaceAllUsesWith(instruction.getOperand(mark::kValue));
    instruction.eraseFromParent();
    found = true;
  }
  return found;
}

}  // namespace kiln::compiler

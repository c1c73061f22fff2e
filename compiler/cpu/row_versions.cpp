#include "compiler/cpu/row_versions.hpp"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <numeric>

#include "compiler/item.hpp"
#include "compiler/passes/optimizer.hpp"

namespace kiln::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

constexpr std::uint64_t kLineBytes = 64;

// Builds a function of the same type as a row, which hands its items on to others.
class Dispatcher : public llvm::IRBuilder<> {
 public:
  explicit Dispatcher(llvm::Function& row) : IRBuilder(row.getContext()) {
    function = start_function(*this, *row.getParent(), row.getFunctionType(),
                              row.getName().str() + ".any");
    function->setLinkage(llvm::GlobalValue::InternalLinkage);
    function->addFnAttr(llvm::Attribute::AlwaysInline);
    llvm::append_range(arguments, llvm::make_pointer_range(function->args()));
  }

  BasicBlock* new_block() { return BasicBlock::Create(getContext(), "", function); }

  Value* mode_has(device_abi::CpuMode bits) {
    return CreateICmpEQ(CreateAnd(arguments.back(), bits), getInt64(bits));
  }

  // Returns whether an item failed.
  Value* call_either(Value* condition, llvm::Function* if_true, llvm::Function* if_false) {
    BasicBlock* first = new_block();
    BasicBlock* second = new_block();
    BasicBlock* after = new_block();
    CreateCondBr(condition, first, second);
    SetInsertPoint(after);
    llvm::PHINode* failed = CreatePHI(getInt1Ty(), 2);
    for (const auto& [block, callee] : {std::pair(first, if_true), std::pair(second, if_false)}) {
      SetInsertPoint(block);
      failed->addIncoming(CreateCall(callee, arguments), block);
      CreateBr(after);
    }
    SetInsertPoint(after);
    return failed;
  }

  llvm::Function* function = nullptr;
  std::vector<Value*> arguments;
};

// A copy of the item for modes that have the bits of `set` and lack those of `clear`.
llvm::Function& assume_mode(llvm::Function& item, device_abi::CpuMode set,
                            device_abi::CpuMode clear, const CpuTools& tools) {
  llvm::ValueToValueMapTy copies;
  llvm::Function& copy = *llvm::CloneFunction(&item, copies);
  for (llvm::User* user : llvm::make_early_inc_range(copy.getArg(copy.arg_size() - 1)->users())) {
    const auto* bit = llvm::cast<llvm::ConstantInt>(user->getOperand(1));
    if ((bit->getZExtValue() & (set | clear)) == 0) continue;
    user->replaceAllUsesWith(llvm::ConstantInt::get(bit->getType(), bit->getZExtValue() & set));
    llvm::cast<llvm::Instruction>(user)->eraseFromParent();
  }
  tools.optimizer.run(copy, "instsimplify,simplifycfg");
  return copy;
}

// A row runs single items itself, and calls this function for vectors of them. It may be null.
llvm::Function* packs_of(const Row& row) {
  for (llvm::Instruction& instruction : llvm::instructions(*row.function)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && !callee->isDeclaration() &&
        callee->getFunctionType()->params() == row.function->getFunctionType()->params()) {
      return callee;
    }
  }
  return nullptr;
}

Row add_finished_row(llvm::Function& item, const Signature& signature, const AccessPattern& pattern,
                     int lanes, const CpuTools& tools) {
  Row row = add_row(item, signature, lanes, tools);
  lower_single_thread_atomics(*row.function);
  for (llvm::Instruction& instruction : llvm::instructions(*row.function)) {
    if (is_streamed_vector(instruction)) continue;
    instruction.setMetadata(llvm::LLVMContext::MD_nontemporal, nullptr);
  }
  if (llvm::Function* packs = tools.sandboxed ? nullptr : packs_of(row)) {
    prefetch_leading_loads(*packs, signature, pattern);
  }
  return row;
}

// Repeats the arithmetic behind one of the item's values. `known` starts with the item's
// parameters.
Value* recompute(Value* value, llvm::DenseMap<Value*, Value*>& known, llvm::IRBuilder<>& builder) {
  if (llvm::isa<llvm::Constant>(value)) return value;
  if (Value* found = known.lookup(value)) return found;
  llvm::Instruction* copy = llvm::cast<llvm::Instruction>(value)->clone();
  for (llvm::Use& operand : copy->operands()) operand = recompute(operand, known, builder);
  copy->dropPoisonGeneratingAnnotations();
  builder.Insert(copy);
  return known[value] = copy;
}

// How many items lie before the first whose output begins a cache line.
Value* items_before_line(Value* address, std::uint64_t step_bytes, llvm::IRBuilder<>& builder) {
  const std::uint64_t unit = std::gcd(step_bytes, kLineBytes);
  const std::uint64_t period = kLineBytes / unit;
  std::uint64_t inverse = 1;
  while (inverse * (step_bytes / unit) % period != 1 % period) ++inverse;
  Value* bytes = builder.CreateNeg(builder.CreatePtrToInt(address, builder.getInt64Ty()));
  Value* units = builder.CreateUDiv(builder.CreateFreeze(bytes), builder.getInt64(unit));
  return builder.CreateAnd(builder.CreateMul(units, builder.getInt64(inverse)), period - 1);
}

// A line that is partly streamed costs far more than either kind of store, so the ends of a row
// go through `plain`. The first output decides where they lie.
llvm::Function* stream_whole_lines(const Row& plain, const Row& streamed, llvm::Function& item,
                                   int rank, const std::vector<Output>& outputs) {
  const Output& output = outputs.front();
  Dispatcher row(*plain.function);
  llvm::DenseMap<Value*, Value*> known;
  for (llvm::Argument& parameter : item.args()) {
    known[&parameter] = row.arguments[kRowParameters + parameter.getArgNo()];
  }
  Value*& along = row.arguments[kRowParameters + rank - 1];
  Value*& stop = row.arguments[1];
  Value* const begin = along;
  Value* const end = stop;
  const std::uint64_t grain = std::max<std::uint64_t>(
      kLineBytes / std::gcd(std::uint64_t{output.step_bytes}, kLineBytes), streamed.lanes);
  Value* address = recompute(output.stretches.front(), known, row);
  Value* head = items_before_line(address, output.step_bytes, row);
  Value* whole = row.CreateAnd(row.CreateSub(row.CreateSub(end, begin), head), ~(grain - 1));
  Value* streams =
      row.CreateAnd(row.mode_has(device_abi::kStream), row.CreateICmpSGT(whole, row.getInt64(0)));
  Value* lines_begin = row.CreateSelect(streams, row.CreateAdd(begin, head), end);
  Value* lines_end = row.CreateSelect(streams, row.CreateAdd(lines_begin, whole), end);

  BasicBlock* before = row.GetInsertBlock();
  BasicBlock* fetch = row.new_block();
  BasicBlock* piece = row.new_block();
  BasicBlock* after = row.new_block();
  row.CreateCondBr(streams, fetch, piece);

  // Streamed stores would queue up behind a plain one that waits for its line. The line after a
  // row's last is most often the next row's first.
  row.SetInsertPoint(fetch);
  for (const Output& each : outputs) {
    Value* bytes = row.CreateMul(row.CreateSub(lines_end, begin), row.getInt64(each.step_bytes));
    for (Value* stretch : each.stretches) {
      Value* tail = row.CreatePtrAdd(recompute(stretch, known, row), bytes);
      prefetch(row, tail, 0);
      prefetch(row, tail, kLineBytes);
    }
  }
  row.CreateBr(piece);

  row.SetInsertPoint(piece);
  llvm::PHINode* at = row.CreatePHI(row.getInt64Ty(), 2);
  Value* in_lines = row.CreateICmpEQ(at, lines_begin);
  along = at;
  stop = row.CreateSelect(row.CreateICmpSLT(at, lines_begin), lines_begin,
                          row.CreateSelect(in_lines, lines_end, end));
  Value* failed = row.call_either(in_lines, streamed.function, plain.function);
  at->addIncoming(begin, before);
  at->addIncoming(begin, fetch);
  at->addIncoming(stop, row.GetInsertBlock());
  row.CreateCondBr(row.CreateOr(failed, row.CreateICmpEQ(stop, end)), after, piece);
  row.SetInsertPoint(after);
  row.CreateRet(failed);
  return row.function;
}

}  // namespace

llvm::Function* add_mode_parameter(llvm::Function& item) {
  return &add_parameters(item, llvm::Type::getInt64Ty(item.getContext()));
}

// Where accumulating is much of an item's work, a branch at each update would cost too much, so
// threads with copies get code of their own. The rest wait on atomics, and gain nothing from lanes.
// A kernel that reduces has one version, so that the order of its sums is the same for any thread.
Row add_scatter_row(llvm::Function& item, const Signature& signature, const ScatterPlan& plan,
                    const AccessPattern& pattern, const ItemCost& cost, const CpuTools& tools) {
  constexpr std::uint32_t kLeastShare = 4;
  const std::uint32_t accumulating =
      plan.accumulations * kSlowInstruction * (cost.has_loops ? kAssumedTrips : 1);
  const int lanes = tools.options.lanes;
  if (tools.sandboxed) {
    return add_finished_row(assume_mode(item, plan.all_views() | device_abi::kAlone, 0, tools),
                            signature, pattern, lanes, tools);
  }
  if (plan.views.empty() || tools.options.debug || accumulating * kLeastShare < cost.instructions ||
      llvm::any_of(lay_out_arguments(signature).slots, std::mem_fn(&Slot::is_reduction))) {
    return add_finished_row(item, signature, pattern, lanes, tools);
  }
  const device_abi::CpuMode all = plan.all_views();
  Row row = add_finished_row(assume_mode(item, all, 0, tools), signature, pattern, lanes, tools);
  const Row shared = add_finished_row(
      assume_mode(item, 0, device_abi::kAlone | (plan.views.size() == 1 ? all : 0), tools),
      signature, pattern, lanes == 0 && !cost.has_loops ? 1 : lanes, tools);
  if (shared.lanes != row.lanes) {
    row.notes.push_back(
        fmt::format("lanes in a launch whose threads need atomics: {}", shared.lanes));
  }
  Dispatcher either(*row.function);
  either.CreateRet(either.call_either(either.mode_has(all), row.function, shared.function));
  row.function = either.function;
  return row;
}

std::uint32_t add_streaming(Row& row, llvm::Function& item, const Signature& signature,
                            const AccessPattern& pattern, const ItemCost& cost,
                            const CpuTools& tools) {
  constexpr std::uint32_t kFloatOperationsPerByte = 4;
  constexpr std::uint32_t kInstructionsPerByte = 64;
  std::uint32_t bytes = 0;
  std::string paths;
  for (const Output& output : pattern.outputs) {
    bytes += output.item_bytes;
    paths += fmt::format("{}'{}'", paths.empty() ? "" : ", ", output.path);
  }
  if (bytes == 0 || row.lanes == 1 || cost.has_loops ||
      cost.float_operations > bytes * kFloatOperationsPerByte ||
      cost.instructions > bytes * kInstructionsPerByte) {
    return 0;
  }
  llvm::LLVMContext& context = item.getContext();
  llvm::MDNode* mark = llvm::MDNode::get(
      context,
      llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), 1)));
  for (const Output& output : pattern.outputs) {
    for (llvm::StoreInst* store : output.stores) {
      store->setMetadata(llvm::LLVMContext::MD_nontemporal, mark);
    }
  }
  const Row streamed = add_finished_row(item, signature, pattern, row.lanes, tools);
  const llvm::Function* packs = packs_of(streamed);
  if (packs == nullptr ||
      llvm::none_of(llvm::instructions(packs), [](const llvm::Instruction& made) {
        return made.hasMetadata(llvm::LLVMContext::MD_nontemporal);
      })) {
    return 0;
  }
  row.function = stream_whole_lines(row, streamed, item, signature.index_rank, pattern.outputs);
  row.notes.push_back(
      fmt::format("a launch too large for the caches can write {} past them", paths));
  return bytes;
}

}  // namespace kiln::compiler

#include "compiler/cpu/groups.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/cpu/group_combine.hpp"
#include "compiler/cpu/row_versions.hpp"
#include "compiler/groups/pieces.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/control_flow.hpp"
#include "compiler/passes/lists.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/passes/reports.hpp"
#include "image/argument_layout.hpp"
#include "image/shared_memory.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

// On a piece: GroupParameters::first.
constexpr const char* kFirstIndexAttribute = "kiln-first-index";
constexpr std::uint64_t kFrameAlignment = 64;

// One thread runs the whole group.
void confine_shared_atomics(llvm::Function& item, const GroupParameters& parameters) {
  const auto is_shared = [&](const Value* object) {
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(object);
    return parameter != nullptr && parameter->getArgNo() >= parameters.shared;
  };
  for (llvm::Instruction& update : llvm::instructions(item)) {
    if (!llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(update)) continue;
    llvm::SmallVector<const Value*> objects;
    llvm::getUnderlyingObjects(update.getOperand(0), objects, nullptr, 0);
    if (llvm::all_of(objects, is_shared)) {
      llvm::setAtomicSyncScopeID(&update, llvm::SyncScope::SingleThread);
    }
  }
}

// Builds the function that runs a row of groups.
class GroupLoop {
 public:
  GroupLoop(const Signature& signature, const Pieces& cut, llvm::ArrayRef<Row> rows)
      : signature_(signature),
        cut_(cut),
        rows_(rows),
        rank_(signature.index_rank),
        items_(signature.group.count()),
        builder_(rows.front().function->getContext()) {}

  llvm::Function* build(const Variant& variant) {
    start();
    allocate();
    read_range(variant);
    failed_ = add_block(builder_, "failed");
    llvm::IRBuilder<>(failed_).CreateRet(builder_.getTrue());
    emit_loop(builder_, function_->getArg(kRowParameters + rank_ - 1), function_->getArg(1),
              builder_.getInt64(1), Unroll::never, [&](Value* last_id) { run_group(last_id); });
    builder_.CreateRet(builder_.getFalse());
    return function_;
  }

 private:
  void start() {
    llvm::Function& first = *rows_.front().function;
    std::vector<llvm::Type*> types = first.getFunctionType()->params().vec();
    types.erase(types.begin() + kRowParameters + GroupParameters(signature_).first,
                types.end() - 1);
    function_ = start_function(builder_, *first.getParent(),
                               llvm::FunctionType::get(builder_.getInt1Ty(), types, false),
                               first.getName().str() + ".groups");
    function_->setLinkage(llvm::GlobalValue::InternalLinkage);
    function_->addFnAttr(llvm::Attribute::AlwaysInline);
  }

  Value* add_array(llvm::Type* type, std::uint64_t count, llvm::Align least) {
    llvm::AllocaInst* array = builder_.CreateAlloca(llvm::ArrayType::get(type, count));
    array->setAlignment(count == 1 ? least : std::max(least, llvm::Align(kFrameAlignment)));
    return array;
  }

  void allocate() {
    if (shared_array_bytes(signature_) > device_abi::kCpuMaxSharedBytes) {
      fail(ErrorCode::unsupported, "{}, and the limit on a CPU is {}",
           describe_shared_need(signature_, shared_array_bytes(signature_)),
           device_abi::kCpuMaxSharedBytes);
    }
    for (const std::uint64_t bytes : signature_.shared_bytes) {
      shared_.push_back(add_array(builder_.getInt8Ty(), bytes, llvm::Align(kFrameAlignment)));
    }
    std::uint64_t bytes = 0;
    for (const KeptVariable& variable : cut_.variables) {
      const std::uint64_t count = variable.kept == Kept::uniform ? 1 : items_;
      variables_.push_back(add_array(variable.type, count, variable.alignment));
      bytes += count * function_->getDataLayout().getTypeAllocSize(variable.type);
    }
    if (bytes > device_abi::kCpuMaxKeptBytes) {
      fail(ErrorCode::unsupported,
           "a group of kernel '{}' keeps {} bytes of locals across its barriers, and the limit on "
           "a CPU is {}",
           signature_.name, bytes, device_abi::kCpuMaxKeptBytes);
    }
  }

  void read_range(const Variant& variant) {
    const ArgumentBlock block(builder_, function_->getArg(0));
    const std::uint64_t offset = lay_out_arguments(signature_).range_offset;
    for (int axis = 0; axis < rank_; ++axis) {
      begin_.push_back(block.word(offset + (kWord * axis)));
      end_.push_back(block.word(offset + (kWord * (rank_ + axis))));
    }
    if (variant.listed) {
      end_.back() = ListReader(builder_, function_->getArg(0), 0, rank_, variant).count();
    }
  }

  void run_group(Value* last_id) {
    id_.assign(llvm::pointer_iterator(function_->arg_begin() + kRowParameters),
               llvm::pointer_iterator(function_->arg_begin() + kRowParameters + rank_));
    id_.back() = last_id;
    for (int axis = 0; axis < rank_; ++axis) {
      Value* before = builder_.CreateNSWMul(id_[axis], builder_.getInt64(signature_.group[axis]));
      first_.push_back(builder_.CreateNSWAdd(begin_[axis], before));
    }
    std::vector<BasicBlock*> starts;
    while (starts.size() < cut_.pieces.size()) starts.push_back(add_block(builder_, "piece"));
    for (const auto& [number, piece] : llvm::enumerate(cut_.pieces)) {
      if (number != 0) builder_.SetInsertPoint(starts[number]);
      if (const std::optional<Combining>& how = piece.combining) {
        builder_.CreateStore(combine_array(builder_, *how, variables_[how->numbers], items_),
                             variables_[how->total]);
      }
      run_piece(piece, *rows_[number].function);
      branch_to_exit(builder_, piece, piece.choice ? agreed(piece, *piece.choice) : nullptr,
                     starts);
    }
    builder_.SetInsertPoint(starts[kItemEnd]);
  }

  void leave_if(Value* condition, BasicBlock* to) {
    BasicBlock* otherwise = add_block(builder_, "passed");
    builder_.CreateCondBr(condition, to, otherwise);
    builder_.SetInsertPoint(otherwise);
  }

  void run_piece(const Piece& piece, llvm::Function& row) {
    std::vector<Value*> common(
        llvm::pointer_iterator(function_->arg_begin() + kRowParameters + rank_),
        llvm::pointer_iterator(function_->arg_end() - 1));
    for (const auto* part : {&first_, &id_, &end_, &shared_}) llvm::append_range(common, *part);
    pass_variables(builder_, cut_, piece, variables_, common);
    common.push_back(function_->getArg(function_->arg_size() - 1));

    Value* row_items = builder_.getInt64(signature_.group[rank_ - 1]);
    emit_loop(builder_, builder_.getInt64(0), builder_.getInt64(items_), row_items, Unroll::never,
              [&](Value* number) {
                std::vector<Value*> arguments{function_->getArg(0), row_items};
                llvm::append_range(arguments, places_in_group(builder_, signature_.group, number));
                arguments.back() = builder_.getInt64(0);
                llvm::append_range(arguments, common);
                leave_if(builder_.CreateCall(&row, arguments), failed_);
              });
  }

  // The first item's choice. Another item that made a different one fails.
  Value* agreed(const Piece& piece, unsigned choice) {
    llvm::Type* type = builder_.getInt32Ty();
    Value* first = builder_.CreateLoad(type, variables_[choice]);
    if (cut_.variables[choice].kept == Kept::uniform) return first;
    emit_loop(builder_, builder_.getInt64(1), builder_.getInt64(items_), builder_.getInt64(1),
              Unroll::freely, [&](Value* number) {
                Value* own = builder_.CreateLoad(
                    type, builder_.CreateInBoundsGEP(type, variables_[choice], number));
                BasicBlock* differs = add_block(builder_, "differs");
                leave_if(builder_.CreateICmpNE(own, first), differs);
                const llvm::IRBuilder<>::InsertPointGuard back(builder_);
                builder_.SetInsertPoint(differs);
                report_disagreement(piece, number, own, first);
              });
    return first;
  }

  void report_disagreement(const Piece& piece, Value* number, Value* own, Value* first) {
    std::vector<Value*> index = places_in_group(builder_, signature_.group, number);
    for (int axis = 0; axis < rank_; ++axis) {
      index[axis] = builder_.CreateAdd(index[axis], first_[axis]);
    }
    fail_at_barrier(builder_, cut_, piece, own, first);
    lower_reports(*function_,
                  {.arguments = function_->getArg(0), .index = index, .failed = failed_});
  }

  const Signature& signature_;
  const Pieces& cut_;
  llvm::ArrayRef<Row> rows_;
  int rank_;
  std::uint64_t items_;
  llvm::IRBuilder<> builder_;
  llvm::Function* function_ = nullptr;
  BasicBlock* failed_ = nullptr;
  std::vector<Value*> shared_;
  std::vector<Value*> variables_;
  std::vector<Value*> begin_;
  std::vector<Value*> end_;
  std::vector<Value*> first_;
  std::vector<Value*> id_;
};

}  // namespace

GroupRow add_group_row(llvm::Function& item, const Signature& signature, const Variant& variant,
                       const CpuTools& tools) {
  const GroupParameters parameters(signature);
  confine_shared_atomics(item, parameters);
  GroupRow group{.cost = estimate_cost(item)};
  if (!tools.options.debug) tools.optimizer.run(item, kBeforeCutting);
  item.addFnAttr(kFirstIndexAttribute, std::to_string(parameters.first));
  Pieces cut = cut_at_barriers(item, signature, variant, Keeping::in_arrays);

  std::vector<llvm::Function*> functions;
  for (Piece& piece : cut.pieces) {
    if (!tools.options.debug) tools.optimizer.run(*piece.function, kAfterCutting);
    functions.push_back(piece.function = add_mode_parameter(*piece.function));
  }
  group.scatter = plan_scatter(functions, signature, variant);

  std::vector<Row> rows;
  group.row.notes = {fmt::format("pieces between its barriers: {}", functions.size())};
  for (llvm::Function* piece : functions) {
    const bool has_mode = !piece->getArg(piece->arg_size() - 1)->use_empty();
    const Row& row = rows.emplace_back(add_scatter_row(*piece, signature,
                                                       has_mode ? group.scatter : ScatterPlan{}, {},
                                                       estimate_cost(*piece), tools));
    group.row.lanes = std::max(group.row.lanes, row.lanes);
    for (const std::string& note : row.notes) {
      group.row.notes.push_back(fmt::format("piece {}: {}", rows.size(), note));
    }
  }
  group.row.function = GroupLoop(signature, cut, rows).build(variant);
  return group;
}

void add_group_origin(llvm::IRBuilder<>& builder, const llvm::Function& item, llvm::Function& row,
                      std::vector<Value*>& index) {
  if (!item.hasFnAttribute(kFirstIndexAttribute)) return;
  unsigned first = kRowParameters + item.getFnAttributeAsParsedInteger(kFirstIndexAttribute);
  for (Value*& place : index) place = builder.CreateAdd(place, row.getArg(first++));
}

}  // namespace kiln::compiler

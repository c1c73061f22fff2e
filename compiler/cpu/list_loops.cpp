#include "compiler/cpu/list_loops.hpp"

namespace kiln::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

// The items at the start of a row's rest that its mask treats alike.
struct Stretch {
  Value* length;
  Value* runs;
};

Stretch next_stretch(llvm::IRBuilder<>& builder, Value* mask, Value* place, Value* rest) {
  Value* bits = builder.CreateLShr(builder.CreateZExt(mask, builder.getInt64Ty()),
                                   builder.CreateAnd(place, 31));
  Value* runs = builder.CreateTrunc(bits, builder.getInt1Ty());
  Value* alike = builder.CreateBinaryIntrinsic(
      llvm::Intrinsic::cttz, builder.CreateSelect(runs, builder.CreateNot(bits), bits),
      builder.getFalse());
  Value* whole = builder.CreateICmpEQ(mask, builder.getInt32(~0U));
  return {builder.CreateSelect(whole, rest,
                               builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, alike, rest)),
          runs};
}

}  // namespace

void emit_list_loops(llvm::IRBuilder<>& builder, const ListReader& list, const NearCells& near,
                     Value* first, Value* last, llvm::ArrayRef<Value*> arguments, RunRow run_row) {
  const auto new_block = [&](const char* name) {
    return BasicBlock::Create(builder.getContext(), name, builder.GetInsertBlock()->getParent());
  };
  const auto start_loop = [&](BasicBlock* loop, Value* start) {
    BasicBlock* before = builder.GetInsertBlock();
    builder.CreateBr(loop);
    builder.SetInsertPoint(loop);
    llvm::PHINode* count = builder.CreatePHI(builder.getInt64Ty(), 2);
    count->addIncoming(start, before);
    return count;
  };
  const auto least = [&](Value* a, Value* b) {
    return builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
  };
  BasicBlock* boxes = new_block("boxes");
  BasicBlock* rows = new_block("rows");
  BasicBlock* run = new_block("run");
  BasicBlock* next_row = new_block("next_row");
  BasicBlock* next_box = new_block("next_box");
  BasicBlock* after = new_block("after");

  llvm::PHINode* number = start_loop(boxes, builder.CreateUDiv(first, list.box_items()));
  const ListReader::Box box = list.box(number);
  Value* before = builder.CreateNSWMul(number, list.box_items());
  Value* begin = builder.CreateBinaryIntrinsic(
      llvm::Intrinsic::smax, builder.CreateNSWSub(first, before), builder.getInt64(0));
  Value* left = builder.CreateNSWSub(last, before);
  Value* end = least(left, list.box_items());
  std::vector<Value*> near_arguments;
  if (near.has_box_item()) near_arguments = near.emit_arguments(builder, box.origin, arguments);

  llvm::PHINode* item = start_loop(rows, begin);
  std::vector<Value*> index = box.origin;
  Value* rest = builder.CreateNSWSub(end, item);
  Value* place = item;
  if (near.has_box_item()) {
    index.back() = item;
  } else {
    const std::vector<Value*> places = list.places(item);
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      index[axis] = builder.CreateNSWAdd(index[axis], places[axis]);
    }
    place = places.back();
    rest = least(rest, builder.CreateNSWSub(list.row_items(), place));
  }
  const Stretch stretch = next_stretch(builder, box.mask, place, rest);
  builder.CreateCondBr(stretch.runs, run, next_row);

  builder.SetInsertPoint(run);
  builder.CreateCondBr(
      run_row(index, builder.CreateNSWAdd(index.back(), stretch.length), near_arguments), after,
      next_row);

  builder.SetInsertPoint(next_row);
  Value* following = builder.CreateNSWAdd(item, stretch.length);
  item->addIncoming(following, next_row);
  builder.CreateCondBr(builder.CreateICmpSLT(following, end), rows, next_box);

  builder.SetInsertPoint(next_box);
  number->addIncoming(builder.CreateNSWAdd(number, builder.getInt64(1)), next_box);
  builder.CreateCondBr(builder.CreateICmpSLT(end, left), boxes, after);
  builder.SetInsertPoint(after);
}

}  // namespace kiln::compiler

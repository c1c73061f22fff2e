#include "compiler/cpu/near_cells.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <optional>

#include "compiler/cpu/near_accesses.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/field_marks.hpp"
#include "image/field_words.hpp"

namespace kiln::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;
using Neighbour = NearCells::Neighbour;

constexpr const char* kBoxMark = "kiln.box";
constexpr std::size_t kMostNeighbours = 256;
// A neighbour's offset from its field's base, and then its answer to each device_abi::CellQuery.
constexpr unsigned kNeighbourParameters = 3;

// The place along each axis of a box's item.
std::vector<Value*> places_of(llvm::IRBuilder<>& builder, Value* item, const Shape& box) {
  std::vector<Value*> places(box.rank());
  item = builder.CreateTrunc(item, builder.getInt32Ty());
  for (int axis = box.rank() - 1; axis >= 0; --axis) {
    Value* extent = builder.getInt32(box[axis]);
    places[axis] = axis == 0 ? item : builder.CreateURem(item, extent);
    item = builder.CreateUDiv(item, extent);
  }
  return places;
}

// The boxes that it can lie in.
void list_neighbours(const NearAccess& access, Neighbour at, int axis,
                     std::vector<Neighbour>& all) {
  if (axis == device_abi::kMaxRank) {
    if (!llvm::is_contained(all, at)) all.push_back(at);
    return;
  }
  list_neighbours(access, at, axis + 1, all);
  ++at.steps[axis];
  if (access.rest[axis] != 0) list_neighbours(access, at, axis + 1, all);
}

class Rewriter {
 public:
  /// `own` is how many parameters the item had.
  Rewriter(llvm::Function& item, unsigned own, const Shape& box,
           llvm::ArrayRef<Neighbour> neighbours)
      : item_(item),
        own_(own),
        box_(box),
        neighbours_(neighbours),
        builder_(&item.front().front()) {
    std::vector<llvm::Use*> uses;
    for (int axis = 0; axis < box.rank(); ++axis) {
      llvm::append_range(uses, llvm::make_pointer_range(item.getArg(axis)->uses()));
    }
    along_ = item.getArg(box.rank() - 1);
    places_ = places_of(builder_, along_, box);
    std::vector<Value*> index;
    for (int axis = 0; axis < box.rank(); ++axis) {
      Value* origin = item.getArg(axis == box.rank() - 1 ? own : axis);
      index.push_back(
          builder_.CreateNSWAdd(origin, builder_.CreateZExt(places_[axis], origin->getType())));
    }
    for (llvm::Use* use : uses) use->set(index[llvm::cast<llvm::Argument>(use->get())->getArgNo()]);
  }

  void replace(const NearAccess& access) {
    llvm::CallInst& call = *access.mark;
    if (is_cell_mark(call)) split_loads(access);
    builder_.SetInsertPoint(&call);
    call.replaceAllUsesWith(choose(access, access.first, 0));
    call.eraseFromParent();
  }

 private:
  struct Load {
    llvm::LoadInst* instruction;
    std::int64_t offset;
  };

  Value* parameter(const Neighbour& neighbour, unsigned which) const {
    const auto position =
        static_cast<unsigned>(llvm::find(neighbours_, neighbour) - neighbours_.begin());
    return item_.getArg(own_ + 1 + (position * kNeighbourParameters) + which);
  }

  Value* crosses(const NearAccess& access, int axis) {
    return builder_.CreateICmpSGE(places_[axis], builder_.getInt32(box_[axis] - access.rest[axis]));
  }

  // Not in bounds: it lies outside the box for the items whose cell is in another.
  Value* address_in(const NearAccess& access, const Neighbour& at, std::int64_t more_bytes) {
    std::int64_t ahead = 0;
    for (int axis = 0; axis < box_.rank(); ++axis) {
      const std::int64_t crossed = at.steps[axis] - access.first.steps[axis];
      ahead = (ahead * box_[axis]) + access.rest[axis] - (crossed * box_[axis]);
    }
    const std::int64_t size = FieldWords(at.field->layout).layout().cell_bytes;
    Value* start = builder_.CreatePtrAdd(item_.getArg(at.base), parameter(at, 0));
    Value* own = builder_.CreatePtrAdd(start, builder_.CreateMul(along_, builder_.getInt64(size)));
    return builder_.CreatePtrAdd(own, builder_.getInt64((ahead * size) + more_bytes));
  }

  // The mark's value.
  Value* choose(const NearAccess& access, Neighbour at, int axis) {
    if (axis == box_.rank()) {
      if (is_cell_mark(*access.mark)) return address_in(access, at, 0);
      const auto* query = llvm::cast<llvm::ConstantInt>(access.mark->getArgOperand(mark::kQuery));
      return builder_.CreateZExt(parameter(at, 1 + query->getZExtValue()), builder_.getInt32Ty());
    }
    Value* near = choose(access, at, axis + 1);
    if (access.rest[axis] == 0) return near;
    ++at.steps[axis];
    Value* far = choose(access, at, axis + 1);
    return builder_.CreateSelect(crosses(access, axis), far, near);
  }

  // A load from a chosen address would be a gather. One in each branch is a masked vector load.
  void split_loads(const NearAccess& access) {
    if (llvm::all_of(access.rest, [](std::int64_t rest) { return rest == 0; })) return;
    std::vector<std::vector<Load>> groups;
    for (llvm::BasicBlock& block : item_) {
      bool open = false;
      for (Instruction& instruction : block) {
        open = open && !instruction.mayHaveSideEffects();
        auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
        std::int64_t offset = 0;
        if (load == nullptr || !load->isSimple() ||
            llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset,
                                                   item_.getDataLayout()) != access.mark) {
          continue;
        }
        if (!std::exchange(open, true)) groups.emplace_back();
        groups.back().push_back({load, offset});
      }
    }
    for (const std::vector<Load>& group : groups) {
      builder_.SetInsertPoint(group.front().instruction);
      const std::vector<Value*> values = load_in_branches(access, access.first, 0, group);
      for (const auto [load, value] : llvm::zip(group, values)) {
        load.instruction->replaceAllUsesWith(value);
        load.instruction->eraseFromParent();
      }
    }
  }

  std::vector<Value*> load_in_branches(const NearAccess& access, Neighbour at, int axis,
                                       llvm::ArrayRef<Load> loads) {
    while (axis < box_.rank() && access.rest[axis] == 0) ++axis;
    std::vector<Value*> values;
    if (axis == box_.rank()) {
      for (const auto& [load, offset] : loads) {
        // Freezing keeps LLVM from merging the branches' loads again.
        values.push_back(builder_.CreateFreeze(builder_.CreateAlignedLoad(
            load->getType(), address_in(access, at, offset), load->getAlign())));
      }
      return values;
    }
    Instruction* next = &*builder_.GetInsertPoint();
    Instruction* far_end = nullptr;
    Instruction* near_end = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(crosses(access, axis), next, &far_end, &near_end);
    builder_.SetInsertPoint(near_end);
    values = load_in_branches(access, at, axis + 1, loads);
    ++at.steps[axis];
    builder_.SetInsertPoint(far_end);
    const std::vector<Value*> far = load_in_branches(access, at, axis + 1, loads);
    builder_.SetInsertPoint(next);
    for (std::size_t i = 0; i < values.size(); ++i) {
      llvm::PHINode* either = builder_.CreatePHI(values[i]->getType(), 2);
      either->addIncoming(values[i], near_end->getParent());
      either->addIncoming(far[i], far_end->getParent());
      values[i] = either;
    }
    return values;
  }

  llvm::Function& item_;
  unsigned own_;
  const Shape& box_;
  llvm::ArrayRef<Neighbour> neighbours_;
  llvm::IRBuilder<> builder_;
  Value* along_ = nullptr;
  std::vector<Value*> places_;
};

// FieldTree::find() for one cell of a constant layout. Returns the parameters of its box. A box
// outside the field gets the address of the field's first.
std::array<Value*, kNeighbourParameters> emit_walk(llvm::IRBuilder<>& builder,
                                                   const FieldWords& field, Value* base,
                                                   Value* places, std::vector<Value*> cell) {
  const std::size_t first_axis = device_abi::kMaxRank - cell.size();
  const auto number = [&](std::uint64_t value) { return builder.getInt64(value); };
  const auto nodes = [&](std::uint32_t pool) {
    return builder.CreateLoad(builder.getInt64Ty(),
                              at_offset(builder, places,
                                        (pool * sizeof(device_abi::PoolPlaces)) +
                                            offsetof(device_abi::PoolPlaces, nodes)));
  };
  const auto word = [&](Value* start, Value* index) {
    Value* address =
        builder.CreateGEP(builder.getInt32Ty(), builder.CreatePtrAdd(base, start), index);
    return builder.CreateZExt(builder.CreateLoad(builder.getInt32Ty(), address),
                              builder.getInt64Ty());
  };
  Value* inside = builder.getTrue();
  for (const auto [axis, along] : llvm::enumerate(cell)) {
    along = builder.CreateSub(along, number(field.layout().origin[first_axis + axis]));
    inside = builder.CreateAnd(
        inside, builder.CreateICmpULT(along, number(field.layout().extent[first_axis + axis])));
  }
  for (Value*& along : cell) along = builder.CreateSelect(inside, along, number(0));

  Value* active = inside;
  Value* node = nodes(0);
  Value* index = number(0);
  for (std::uint32_t depth = 0; depth < field.layout().depth; ++depth) {
    const device_abi::FieldLevel level = field.level(depth);
    for (const auto [axis, along] : llvm::enumerate(cell)) {
      Value* span = number(level.span[first_axis + axis]);
      index = builder.CreateAdd(builder.CreateMul(index, number(level.extent[first_axis + axis])),
                                builder.CreateUDiv(along, span));
      along = builder.CreateURem(along, span);
    }
    if (level.kind == LevelKind::bitmasked) {
      Value* mask =
          word(builder.CreateAdd(node, number(level.marks)), builder.CreateLShr(index, 5));
      active = builder.CreateAnd(
          active, builder.CreateTrunc(builder.CreateLShr(mask, builder.CreateAnd(index, 31)),
                                      builder.getInt1Ty()));
    } else if (level.has_pool()) {
      Value* id = word(node, std::exchange(index, number(0)));
      active = builder.CreateAnd(active, builder.CreateIsNotNull(id));
      node = builder.CreateAdd(nodes(depth + 1), builder.CreateMul(id, number(level.child_bytes)));
    }
  }
  return {builder.CreateAdd(node, builder.CreateMul(index, number(field.layout().cell_bytes))),
          inside, active};
}

}  // namespace

llvm::Function& NearCells::rewrite(llvm::Function& item, const Signature& signature,
                                   const Variant& variant, const CpuTools& tools) {
  // What the wrapper finds must hold for the whole box.
  const auto changes = [](const Slot& slot) { return slot.activates || slot.deactivates; };
  if (llvm::none_of(variant.slots, std::mem_fn(&Assumptions::tiled)) ||
      llvm::any_of(lay_out_arguments(signature).slots, changes)) {
    return item;
  }
  box_ = variant.box;
  std::vector<NearAccess> accesses;
  for (const NearAccess& access : find_near_accesses(item, signature, variant, tools)) {
    if (neighbours_.size() >= kMostNeighbours) break;
    accesses.push_back(access);
    list_neighbours(access, access.first, 0, neighbours_);
  }
  if (accesses.empty()) return item;

  llvm::IRBuilder<> builder(item.getContext());
  std::vector<llvm::Type*> added{builder.getInt64Ty()};
  for (std::size_t i = 0; i < neighbours_.size(); ++i) {
    added.insert(added.end(), {builder.getInt64Ty(), builder.getInt1Ty(), builder.getInt1Ty()});
  }
  const auto own = static_cast<unsigned>(item.arg_size());
  llvm::Function& box_item = add_parameters(item, added);
  Rewriter rewriter(box_item, own, box_, neighbours_);
  for (const NearAccess& access : accesses) rewriter.replace(access);

  std::vector<llvm::Metadata*> numbers{llvm::ConstantAsMetadata::get(builder.getInt64(own))};
  for (const std::int64_t extent : box_)
    numbers.push_back(llvm::ConstantAsMetadata::get(builder.getInt64(extent)));
  box_item.setMetadata(kBoxMark, llvm::MDNode::get(builder.getContext(), numbers));
  return box_item;
}

unsigned NearCells::parameter_count() const {
  return has_box_item() ? 1 + (neighbours_.size() * kNeighbourParameters) : 0;
}

std::vector<Value*> NearCells::emit_arguments(llvm::IRBuilder<>& builder,
                                              llvm::ArrayRef<Value*> origin,
                                              llvm::ArrayRef<Value*> arguments) const {
  std::vector<Value*> values{origin.back()};
  for (const Neighbour& neighbour : neighbours_) {
    std::vector<Value*> cell(box_.rank());
    for (int axis = 0; axis < box_.rank(); ++axis) {
      cell[axis] =
          builder.CreateAdd(origin[axis], builder.getInt64(neighbour.steps[axis] * box_[axis]));
    }
    const std::size_t base = neighbour.base - origin.size();
    llvm::append_range(values, emit_walk(builder, FieldWords(neighbour.field->layout),
                                         arguments[base], arguments[base + 1], std::move(cell)));
  }
  return values;
}

void make_index_whole(llvm::IRBuilder<>& builder, const llvm::Function& item, llvm::Function& row,
                      std::vector<Value*>& index) {
  const llvm::MDNode* mark = item.getMetadata(kBoxMark);
  if (mark == nullptr) return;
  const auto number = [](const llvm::MDOperand& operand) {
    return llvm::mdconst::extract<llvm::ConstantInt>(operand)->getSExtValue();
  };
  Shape box;
  for (const llvm::MDOperand& extent : llvm::drop_begin(mark->operands()))
    box.push_back(number(extent));
  const std::vector<Value*> places = places_of(builder, index.back(), box);
  index.back() = row.getArg(kRowParameters + number(mark->getOperand(0)));
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    index[axis] =
        builder.CreateAdd(index[axis], builder.CreateZExt(places[axis], builder.getInt64Ty()));
  }
}

}  // namespace kiln::compiler

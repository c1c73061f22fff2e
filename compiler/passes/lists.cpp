#include "compiler/passes/lists.hpp"

#include <kiln/kernel/abi.hpp>

#include "compiler/item.hpp"

namespace kiln::compiler {
namespace {

using llvm::Value;

constexpr std::uint64_t origin_offset(int place) {
  return offsetof(device_abi::LaunchHeader, origin) + (place * sizeof(std::int64_t));
}

}  // namespace

ListReader::ListReader(llvm::IRBuilder<>& builder, Value* header, unsigned address_space, int rank,
                       const Variant& variant)
    : builder_(builder),
      header_(builder, header, address_space),
      address_space_(address_space),
      box_items_(builder.getInt64(1)) {
  for (int axis = 0; axis < rank; ++axis) {
    extents_.push_back(variant.box.rank() == rank ? builder.getInt64(variant.box[axis])
                                                  : header_.extent(axis));
    box_items_ = builder.CreateNSWMul(box_items_, extents_.back());
  }
}

void ListReader::join_boxes_in_a_row() {
  if (extents_.size() != 1 || llvm::isa<llvm::Constant>(box_items_)) return;
  box_items_ = extents_.front() =
      builder_.CreateSelect(builder_.CreateIsNull(header_.origin(device_abi::kListOrigin)),
                            builder_.getInt64(INT64_MAX), box_items_);
}

Value* ListReader::count() const {
  Value* address = header_.pointer(origin_offset(device_abi::kCountOrigin));
  return builder_.CreateZExt(builder_.CreateLoad(builder_.getInt32Ty(), address),
                             builder_.getInt64Ty());
}

ListReader::Box ListReader::box(Value* number) const {
  Value* in_a_row = builder_.CreateNSWMul(number, extents_.front());
  llvm::BasicBlock* before = builder_.GetInsertBlock();
  auto* listed = llvm::BasicBlock::Create(builder_.getContext(), "listed", before->getParent());
  auto* after = llvm::BasicBlock::Create(builder_.getContext(), "box", before->getParent());
  builder_.CreateCondBr(builder_.CreateIsNull(header_.origin(device_abi::kListOrigin)), after,
                        listed);

  builder_.SetInsertPoint(listed);
  const ArgumentBlock list(builder_, header_.pointer(origin_offset(device_abi::kListOrigin)),
                           address_space_);
  Value* entry = builder_.CreateInBoundsPtrAdd(
      list.pointer(0),
      builder_.CreateMul(number, builder_.getInt64(sizeof(device_abi::ListEntry))));
  const auto read = [&](std::uint64_t offset) {
    return builder_.CreateLoad(builder_.getInt32Ty(), at_offset(builder_, entry, offset));
  };
  Box box{.mask = read(offsetof(device_abi::ListEntry, mask))};
  for (std::size_t place = device_abi::kMaxRank - extents_.size(); place < device_abi::kMaxRank;
       ++place) {
    box.origin.push_back(
        builder_.CreateSExt(read(place * sizeof(std::int32_t)), builder_.getInt64Ty()));
  }
  builder_.CreateBr(after);

  builder_.SetInsertPoint(after);
  const auto join = [&](Value*& value, Value* otherwise) {
    llvm::PHINode* phi = builder_.CreatePHI(value->getType(), 2);
    phi->addIncoming(value, listed);
    phi->addIncoming(otherwise, before);
    value = phi;
  };
  join(box.mask, builder_.getInt32(~0U));
  for (Value*& origin : box.origin) join(origin, std::exchange(in_a_row, builder_.getInt64(0)));
  return box;
}

std::vector<Value*> ListReader::places(Value* item) const {
  std::vector<Value*> places(extents_.size());
  for (std::size_t axis = places.size() - 1; axis > 0; --axis) {
    places[axis] = builder_.CreateURem(item, extents_[axis]);
    item = builder_.CreateUDiv(item, extents_[axis]);
  }
  places.front() = item;
  return places;
}

}  // namespace kiln::compiler

#include "compiler/cpu/lanes/memory.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "compiler/cpu/lanes/instructions.hpp"

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;
using Values = std::vector<Value*>;

class AccessBuilder {
 public:
  AccessBuilder(Pack& pack, const Neighbours& group)
      : pack_(pack),
        builder_(pack.builder),
        group_(group),
        leader_(*group.members[0]),
        type_(leader_.getAccessType()),
        lanes_(static_cast<int>(pack.width)),
        count_(static_cast<int>(group.members.size())),
        alignment_(group.number_bytes) {
    if (group.loads() || group.stores()) {
      alignment_ = std::min(alignment_, llvm::getLoadStoreAlignment(&leader_));
    }
  }

  void emit() {
    if (!group_.is_dense()) {
      group_.loads() ? define(gather()) : scatter();
      return;
    }
    const Run run = pack_.run(group_.address);
    if (group_.stores()) {
      pack_.usually(
          run.holds, [&] { store_dense(run.first); },
          [&] { emit_lane_by_lane(pack_, group_.members, true); });
      return;
    }
    std::vector<llvm::AllocaInst*> results;
    results.reserve(count_);
    for (const Instruction* load : group_.members) {
      results.push_back(pack_.variable(pack_.widen(load->getType())));
    }
    const auto keep = [&](const Values& vectors) {
      for (const auto [vector, result] : llvm::zip(vectors, results)) {
        if (vector != nullptr) builder_.CreateStore(vector, result);
      }
    };
    pack_.usually(
        run.holds, [&] { keep(load_dense(run.first)); },
        [&] { keep(emit_lane_by_lane(pack_, group_.members, true)); });
    for (const auto [load, result] : llvm::zip(group_.members, results)) {
      pack_.set_vector(load, pack_.read(result));
    }
  }

 private:
  // Where the lanes' numbers lie in one wide vector.
  struct Layout {
    int stride;
    int start;  // Of lane 0.
    int size;
  };

  Layout layout_with(std::int64_t wide_stride) const {
    const int stride = static_cast<int>(wide_stride);
    return {stride, std::max(0, -stride * (lanes_ - 1)), (std::abs(stride) * (lanes_ - 1)) + count_};
  }
  Layout dense_layout() const { return layout_with(group_.shape.stride / group_.number_bytes); }

  llvm::Type* numbers(int count) const { return llvm::FixedVectorType::get(type_, count); }

  Value* wide_address(Value* first, const Layout& layout) {
    return builder_.CreateGEP(type_, first, builder_.getInt64(-layout.start));
  }

  // Every lane has its place in interleaved memory, and no other thread sees it.
  bool is_own_row() const {
    return pack_.plan.locals.is_interleaved(group_.address) &&
           group_.shape == Shape{Shape::always, group_.number_bytes};
  }

  Value* wide_mask(const Layout& layout) {
    std::vector<int> picks(layout.size, lanes_);
    for (int lane = 0; lane < lanes_; ++lane) {
      std::fill_n(picks.begin() + layout.start + (std::ptrdiff_t{lane} * layout.stride), count_,
                  lane);
    }
    return builder_.CreateShuffleVector(
        pack_.active, llvm::Constant::getNullValue(pack_.active->getType()), picks);
  }

  Values split_members(Value* wide, const Layout& layout) {
    Values vectors;
    for (int member = 0; member < count_; ++member) {
      std::vector<int> picks(lanes_);
      for (int lane = 0; lane < lanes_; ++lane) {
        picks[lane] = layout.start + (lane * layout.stride) + member;
      }
      vectors.push_back(builder_.CreateBitCast(builder_.CreateShuffleVector(wide, picks),
                                               pack_.widen(group_.members[member]->getType())));
    }
    return vectors;
  }

  Value* join_members(const Layout& layout) {
    Values vectors;
    std::vector<int> picks(layout.size);
    for (int member = 0; member < count_; ++member) {
      Value* value = group_.members[member]->getOperand(group_.stores() ? 0 : 1);
      vectors.push_back(builder_.CreateBitCast(pack_.vector(value), numbers(lanes_)));
      for (int lane = 0; lane < lanes_; ++lane) {
        picks[layout.start + (lane * layout.stride) + member] = (member * lanes_) + lane;
      }
    }
    return builder_.CreateShuffleVector(concatenate(vectors), picks);
  }

  Value* concatenate(const Values& vectors) {
    return vectors.size() == 1 ? vectors[0] : llvm::concatenateVectors(builder_, vectors);
  }

  void define(const Values& vectors) {
    for (const auto [load, vector] : llvm::zip(group_.members, vectors)) {
      pack_.set_vector(load, vector);
    }
  }

  // What lies between two lanes' numbers is part of the same tensor, so it can be read too.
  Values load_dense(Value* first) {
    const Layout layout = dense_layout();
    Value* address = wide_address(first, layout);
    if (pack_.is_full() || layout.stride == 0 || is_own_row()) {
      return split_members(builder_.CreateAlignedLoad(numbers(layout.size), address, alignment_),
                           layout);
    }
    return split_members(
        builder_.CreateMaskedLoad(numbers(layout.size), address, alignment_, wide_mask(layout)),
        layout);
  }

  void store_dense(Value* first) {
    const Layout layout = dense_layout();
    Value* address = wide_address(first, layout);
    Value* wide = join_members(layout);
    if (pack_.is_full()) {
      store_whole(wide, address);
    } else if (is_own_row()) {
      Value* old = builder_.CreateAlignedLoad(wide->getType(), address, alignment_);
      store_whole(builder_.CreateSelect(pack_.active, wide, old), address);
    } else {
      // Without mask registers, a masked store can take twenty times as long as a plain one.
      pack_.usually(
          pack_.plan.has_mask_registers() ? builder_.getFalse() : pack_.all(pack_.active),
          [&] { store_whole(wide, address); },
          [&] { builder_.CreateMaskedStore(wide, address, alignment_, wide_mask(layout)); });
    }
  }

  void store_whole(Value* wide, Value* address) {
    const auto store_plainly = [&] { builder_.CreateAlignedStore(wide, address, alignment_); };
    llvm::MDNode* streams = leader_.getMetadata(llvm::LLVMContext::MD_nontemporal);
    const std::uint64_t bytes =
        std::min<std::uint64_t>(pack_.plan.register_bits() / 8, lanes_ * group_.number_bytes);
    if (streams == nullptr || bytes < 16) {
      store_plainly();
      return;
    }
    Value* past = builder_.CreateAnd(builder_.CreatePtrToInt(address, builder_.getInt64Ty()),
                                     bytes - 1);
    pack_.usually(
        builder_.CreateIsNull(past),
        [&] {
          builder_.CreateAlignedStore(wide, address, llvm::Align(bytes))
              ->setMetadata(llvm::LLVMContext::MD_nontemporal, streams);
        },
        store_plainly);
  }

  // What inactive lanes read, since a branch around each lane's load would be hard to predict.
  Value* zeros() {
    constexpr std::uint64_t kBytes = 128;
    llvm::Module& module = *builder_.GetInsertBlock()->getModule();
    llvm::Type* type = llvm::ArrayType::get(builder_.getInt64Ty(), kBytes / 8);
    return module.getOrInsertGlobal("kiln.zeros", type, [&] {
      return new llvm::GlobalVariable(module, type, true, llvm::GlobalValue::PrivateLinkage,
                                      llvm::Constant::getNullValue(type), "kiln.zeros");
    });
  }

  Values gather() {
    if (pack_.plan.has_mask_registers() && count_ == 1 && group_.number_bytes >= 4) {
      return {builder_.CreateMaskedGather(numbers(lanes_), pack_.vector(group_.address), alignment_,
                                          pack_.active)};
    }
    const int padded = static_cast<int>(llvm::PowerOf2Ceil(count_));
    Value* active = pack_.bits(pack_.active);
    Value* singles = llvm::PoisonValue::get(numbers(lanes_));
    Values pieces;
    for (int lane = 0; lane < lanes_; ++lane) {
      Value* address = pack_.in_lane(group_.address, builder_.getInt32(lane));
      if (!pack_.is_full()) {
        address = builder_.CreateSelect(
            builder_.CreateIsNotNull(builder_.CreateAnd(active, 1ULL << lane)), address, zeros());
      }
      if (count_ == 1) {
        singles = builder_.CreateInsertElement(
            singles, builder_.CreateAlignedLoad(type_, address, alignment_), lane);
      } else {
        pieces.push_back(builder_.CreateShuffleVector(
            builder_.CreateAlignedLoad(numbers(count_), address, alignment_),
            llvm::createSequentialMask(0, count_, padded - count_)));
      }
    }
    return count_ == 1 ? Values{singles} : split_members(concatenate(pieces), layout_with(padded));
  }

  // Lane after lane, so that sums into one number all count.
  void scatter() {
    if (count_ == 1 || !pack_.is_full()) {
      emit_lane_by_lane(pack_, group_.members, false);
      return;
    }
    Value* wide = join_members(layout_with(count_));
    for (int lane = 0; lane < lanes_; ++lane) {
      Value* address = pack_.in_lane(group_.address, builder_.getInt32(lane));
      Value* piece =
          builder_.CreateShuffleVector(wide, llvm::createSequentialMask(lane * count_, count_, 0));
      if (!group_.stores()) {
        Value* old = builder_.CreateAlignedLoad(piece->getType(), address, alignment_);
        piece = type_->isIntegerTy() ? builder_.CreateAdd(old, piece)
                                     : builder_.CreateFAdd(old, piece);
      }
      builder_.CreateAlignedStore(piece, address, alignment_);
    }
  }

  Pack& pack_;
  llvm::IRBuilder<>& builder_;
  const Neighbours& group_;
  Instruction& leader_;
  llvm::Type* type_;
  int lanes_;
  int count_;
  llvm::Align alignment_;
};

}  // namespace

void emit_accesses(Pack& pack, const Neighbours& group) { AccessBuilder(pack, group).emit(); }

}  // namespace kiln::compiler::lanes

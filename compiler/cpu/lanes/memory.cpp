#include "compiler/cpu/lanes/memory.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "compiler/cpu/lanes/instructions.hpp"
#include "compiler/cpu/lanes/transpose.hpp"

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;
using Vectors = Transposer::Vectors;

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
        padded_(static_cast<int>(llvm::PowerOf2Ceil(count_))),
        stride_(group.is_dense() ? static_cast<int>(group.shape.stride / group.number_bytes) : 0),
        alignment_(group.number_bytes) {
    if (group.loads() || group.stores()) {
      alignment_ = std::min(alignment_, llvm::getLoadStoreAlignment(&leader_));
    }
  }

  void emit() {
    if (group_.loads()) {
      for (const auto [member, vector] : llvm::zip(group_.members, load())) {
        pack_.set_vector(member, builder_.CreateBitCast(vector, pack_.widen(member->getType())));
      }
    } else if (group_.is_dense()) {
      const Run run = pack_.run(group_.address);
      pack_.usually(run.holds, [&] { store_dense(run.first); }, [&] { in_a_loop(); });
    } else if (group_.shape.uniform() && !group_.stores()) {
      add_totals();
    } else {
      scatter();
    }
  }

 private:
  llvm::Type* numbers(int count) const { return llvm::FixedVectorType::get(type_, count); }

  Transposer transposer(int record_size) const {
    return {builder_, lanes_, static_cast<int>(group_.number_bytes), record_size};
  }

  // Dense accesses see the lanes in the order of their addresses.
  Value* lowest_address(Value* first) {
    return at_number(first, std::min(stride_, 0) * (lanes_ - 1));
  }
  Value* in_address_order(Value* vector) {
    return stride_ < 0 ? builder_.CreateVectorReverse(vector) : vector;
  }
  Value* at_number(Value* address, int number) {
    return builder_.CreateGEP(type_, address, builder_.getInt64(number));
  }

  // Every lane has its place in interleaved memory, and no other thread sees it.
  bool is_own_row() const {
    return pack_.plan.locals.is_interleaved(group_.address) &&
           group_.shape == Shape{Shape::always, group_.number_bytes};
  }

  bool can_mask() const {
    return std::abs(stride_) == 1 &&
           (pack_.plan.has_mask_registers() || (pack_.plan.level == 3 && group_.number_bytes >= 4));
  }

  // LLVM knows where other memory ends, and would take a load past there for a mistake.
  bool is_in_tensor() const {
    llvm::SmallVector<const Value*> objects;
    llvm::getUnderlyingObjects(group_.address, objects);
    return llvm::all_of(objects, llvm::IsaPred<llvm::Argument>);
  }

  // Some lane is active, so that page can be read, whatever the other lanes' addresses are.
  Value* is_in_one_page(Value* first) {
    constexpr std::int64_t kPageBytes = 4096;
    Value* address = builder_.CreatePtrToInt(lowest_address(first), builder_.getInt64Ty());
    return builder_.CreateICmpULE(
        builder_.CreateAnd(address, kPageBytes - 1),
        builder_.getInt64(kPageBytes - (std::abs(group_.shape.stride) * lanes_)));
  }

  Vectors in_a_loop() { return emit_lane_by_lane(pack_, group_.members, true); }

  using Load = llvm::function_ref<Vectors()>;

  Vectors usually(Value* condition, Load then, Load otherwise) {
    std::vector<llvm::AllocaInst*> results;
    while (std::ssize(results) < count_) results.push_back(pack_.variable(numbers(lanes_)));
    const auto keep = [&](const Vectors& vectors) {
      for (const auto [vector, result] : llvm::zip(vectors, results)) {
        if (vector != nullptr) builder_.CreateStore(vector, result);
      }
    };
    pack_.usually(condition, [&] { keep(then()); }, [&] { keep(otherwise()); });
    Vectors vectors;
    for (llvm::AllocaInst* result : results) vectors.push_back(pack_.read(result));
    return vectors;
  }

  Vectors load() {
    if (!group_.is_dense()) return gather();
    const Run run = pack_.run(group_.address);
    const auto all = [&] { return load_all(run.first); };
    const auto slowly = [&] { return in_a_loop(); };
    if (pack_.is_full() || is_own_row() || stride_ == 0) return usually(run.holds, all, slowly);
    const auto masked = [&] { return load_masked(run.first); };
    if (can_mask() && (pack_.plan.has_mask_registers() || !is_in_tensor())) {
      return usually(run.holds, masked, slowly);
    }
    if (!is_in_tensor()) return gather();
    // Even where AVX2 has a masked load, a stream of plain ones comes from memory sooner.
    return usually(builder_.CreateLogicalAnd(run.holds, is_in_one_page(run.first)), all,
                   [&] { return can_mask() ? usually(run.holds, masked, slowly) : slowly(); });
  }

  Vectors load_masked(Value* first) {
    return {in_address_order(builder_.CreateMaskedLoad(
        numbers(lanes_), lowest_address(first), alignment_, in_address_order(pack_.active)))};
  }

  Vectors load_all(Value* first) {
    if (stride_ == 0) {
      return {
          builder_.CreateVectorSplat(lanes_, builder_.CreateAlignedLoad(type_, first, alignment_))};
    }
    Value* address = lowest_address(first);
    Vectors vectors =
        std::abs(stride_) > 1
            ? load_records(address)
            : Vectors{builder_.CreateAlignedLoad(numbers(lanes_), address, alignment_)};
    for (Value*& vector : vectors) vector = in_address_order(vector);
    return vectors;
  }

  // What lies between two lanes' numbers is in the same tensor, but what follows the last is not.
  Vectors load_records(Value* address) {
    const Transposer records = transposer(std::abs(stride_));
    const int size = records.word_size();
    const int end = (std::abs(stride_) * (lanes_ - 1)) + count_;
    Vectors words;
    for (int at = 0; at < size * records.word_count(); at += size) {
      words.push_back(at < end ? load_padded(at_number(address, at), std::min(size, end - at), size)
                               : llvm::PoisonValue::get(numbers(size)));
    }
    return records.to_members(words);
  }

  Value* load_padded(Value* address, int count, int size) {
    return builder_.CreateShuffleVector(
        builder_.CreateAlignedLoad(numbers(count), address, alignment_),
        llvm::createSequentialMask(0, count, size - count));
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

  Value* safe_address(int lane) {
    Value* address = pack_.in_lane(group_.address, builder_.getInt32(lane));
    if (pack_.is_full()) return address;
    Value* bit = builder_.CreateAnd(pack_.bits(pack_.active), 1ULL << lane);
    return builder_.CreateSelect(builder_.CreateIsNotNull(bit), address, zeros());
  }

  Vectors gather() {
    if (count_ > 1) {
      Vectors pieces;
      for (int lane = 0; lane < lanes_; ++lane) {
        pieces.push_back(load_padded(safe_address(lane), count_, padded_));
      }
      const Transposer records = transposer(padded_);
      return records.to_members(records.recut(pieces, records.word_size()));
    }
    if (pack_.plan.has_mask_registers() && group_.number_bytes >= 4) {
      return {builder_.CreateMaskedGather(numbers(lanes_), pack_.vector(group_.address), alignment_,
                                          pack_.active)};
    }
    Value* vector = llvm::PoisonValue::get(numbers(lanes_));
    for (int lane = 0; lane < lanes_; ++lane) {
      vector = builder_.CreateInsertElement(
          vector, builder_.CreateAlignedLoad(type_, safe_address(lane), alignment_), lane);
    }
    return {vector};
  }

  Vectors written_values() {
    Vectors vectors;
    for (Instruction* member : group_.members) {
      Value* vector = pack_.vector(member->getOperand(group_.stores() ? 0 : 1));
      vectors.push_back(in_address_order(builder_.CreateBitCast(vector, numbers(lanes_))));
    }
    return vectors;
  }

  void store_dense(Value* first) {
    Value* address = lowest_address(first);
    if (is_own_row()) {
      Value* old = builder_.CreateAlignedLoad(numbers(lanes_), address, alignment_);
      builder_.CreateAlignedStore(builder_.CreateSelect(pack_.active, written_values()[0], old),
                                  address, alignment_);
      return;
    }
    const auto store_some = [&] {
      if (count_ > 1) {
        in_a_loop();
      } else {
        builder_.CreateMaskedStore(written_values()[0], address, alignment_,
                                   in_address_order(pack_.active));
      }
    };
    // Without mask registers, a masked store can take twenty times as long as a plain one.
    if (pack_.is_full()) {
      store_all(address);
    } else if (pack_.plan.has_mask_registers() && count_ == 1) {
      store_some();
    } else {
      pack_.usually(pack_.all(pack_.active), [&] { store_all(address); }, store_some);
    }
  }

  void store_all(Value* address) {
    const Transposer records = transposer(count_);
    const Vectors parts = count_ == 1 ? written_values() : records.to_words(written_values());
    const int size = count_ == 1 ? lanes_ : records.word_size();
    const auto store = [&](llvm::Align alignment, llvm::MDNode* streams) {
      for (int part = 0; part < std::ssize(parts); ++part) {
        builder_.CreateAlignedStore(parts[part], at_number(address, part * size), alignment)
            ->setMetadata(llvm::LLVMContext::MD_nontemporal, streams);
      }
    };
    llvm::MDNode* streams = leader_.getMetadata(llvm::LLVMContext::MD_nontemporal);
    const std::uint64_t bytes =
        std::min<std::uint64_t>(pack_.plan.register_bits() / 8, size * group_.number_bytes);
    Value* aligned = builder_.getFalse();
    if (streams != nullptr && bytes >= 16) {
      aligned = builder_.CreateIsNull(
          builder_.CreateAnd(builder_.CreatePtrToInt(address, builder_.getInt64Ty()), bytes - 1));
    }
    pack_.usually(
        aligned, [&] { store(llvm::Align(bytes), streams); }, [&] { store(alignment_, nullptr); });
  }

  void add_to(Value* address, Value* more) {
    Value* old = builder_.CreateAlignedLoad(more->getType(), address, alignment_);
    builder_.CreateAlignedStore(
        type_->isIntegerTy() ? builder_.CreateAdd(old, more) : builder_.CreateFAdd(old, more),
        address, alignment_);
  }

  // For sums that all lanes make into the same numbers.
  void add_totals() {
    llvm::Constant* nothing = type_->isIntegerTy() ? llvm::Constant::getNullValue(type_)
                                                   : llvm::ConstantFP::getNegativeZero(type_);
    for (const auto [member, vector] : llvm::enumerate(written_values())) {
      Value* terms =
          builder_.CreateSelect(pack_.active, vector, builder_.CreateVectorSplat(lanes_, nothing));
      llvm::CallInst* total = type_->isIntegerTy() ? builder_.CreateAddReduce(terms)
                                                   : builder_.CreateFAddReduce(nothing, terms);
      if (!type_->isIntegerTy()) total->setHasAllowReassoc(true);
      add_to(at_number(pack_.first(group_.address), static_cast<int>(member)), total);
    }
  }

  // Lane after lane, so that sums into one number all count.
  void scatter() {
    if (count_ == 1 || !pack_.is_full()) {
      emit_lane_by_lane(pack_, group_.members, false);
      return;
    }
    Vectors members = written_values();
    members.resize(padded_, llvm::PoisonValue::get(numbers(lanes_)));
    const Transposer records = transposer(padded_);
    const Vectors pieces = records.recut(records.to_words(members), padded_);
    for (int lane = 0; lane < lanes_; ++lane) {
      Value* address = pack_.in_lane(group_.address, builder_.getInt32(lane));
      Value* piece =
          builder_.CreateShuffleVector(pieces[lane], llvm::createSequentialMask(0, count_, 0));
      if (group_.stores()) {
        builder_.CreateAlignedStore(piece, address, alignment_);
      } else {
        add_to(address, piece);
      }
    }
  }

  Pack& pack_;
  llvm::IRBuilder<>& builder_;
  const Neighbours& group_;
  Instruction& leader_;
  llvm::Type* type_;
  int lanes_;
  int count_;
  int padded_;  // The count, up to a power of two.
  int stride_;  // In numbers. 0 unless the group is dense.
  llvm::Align alignment_;
};

}  // namespace

void emit_accesses(Pack& pack, const Neighbours& group) { AccessBuilder(pack, group).emit(); }

}  // namespace kiln::compiler::lanes

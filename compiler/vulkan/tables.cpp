// Constants go to device memory. As arrays of a shader, each invocation would get a copy.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

#include <map>

#include "compiler/gpu/shim.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

// It is given only what place_variables() accepts, and the math library's tables.
class TableWriter {
 public:
  TableWriter(const llvm::DataLayout& layout, VulkanShader& shader)
      : layout_(layout), shader_(shader) {}

  std::uint64_t offset_of(const llvm::GlobalVariable& table) {
    const auto [place, is_new] = offsets_.try_emplace(&table, shader_.tables.size() * kWordBytes);
    if (is_new) {
      const std::uint64_t bytes =
          std::max<std::uint64_t>(layout_.getTypeAllocSize(table.getValueType()), 1);
      shader_.tables.resize(
          llvm::alignTo(place->second + bytes, device_abi::kVulkanTablesAlignment) / kWordBytes);
      write(*table.getInitializer(), place->second);
    }
    return place->second;
  }

 private:
  void write_bits(const llvm::APInt& bits, std::uint64_t at) {
    const llvm::APInt whole = bits.zext(llvm::alignTo(bits.getBitWidth(), 8));
    for (unsigned shift = 0; shift < whole.getBitWidth(); shift += 8, ++at) {
      shader_.tables[at / kWordBytes] |= whole.extractBitsAsZExtValue(8, shift)
                                         << (at % kWordBytes * 8);
    }
  }

  void write(const llvm::Constant& part, std::uint64_t at) {
    llvm::Type* type = part.getType();
    if (part.isNullValue() || llvm::isa<llvm::UndefValue>(part)) return;
    if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
      for (unsigned i = 0; i < record->getNumElements(); ++i) {
        write(*part.getAggregateElement(i),
              at + layout_.getStructLayout(record)->getElementOffset(i));
      }
    } else if (type->isArrayTy() || type->isVectorTy()) {
      const std::uint64_t step = layout_.getTypeAllocSize(type->getContainedType(0));
      for (unsigned i = 0; const llvm::Constant* element = part.getAggregateElement(i); ++i) {
        write(*element, at + (i * step));
      }
    } else if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&part)) {
      write_bits(real->getValueAPF().bitcastToAPInt(), at);
    } else if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&part)) {
      write_bits(integer->getValue(), at);
    } else {
      std::int64_t offset = 0;
      const auto* table = llvm::cast<llvm::GlobalVariable>(
          llvm::GetPointerBaseWithConstantOffset(&part, offset, layout_));
      write_bits({64, offset_of(*table) + offset}, at);
      shader_.table_pointers.push_back(at / kWordBytes);
    }
  }

  const llvm::DataLayout& layout_;
  VulkanShader& shader_;
  std::map<const llvm::GlobalVariable*, std::uint64_t> offsets_;
};

}  // namespace

void move_tables(llvm::Function& kernel, VulkanShader& shader) {
  TableWriter writer(kernel.getDataLayout(), shader);
  llvm::IRBuilder<> builder(&kernel.getEntryBlock().front());
  std::map<const llvm::GlobalVariable*, llvm::Value*> addresses;
  for (llvm::Instruction* user : find_all<llvm::Instruction>(kernel)) {
    for (llvm::Use& operand : user->operands()) {
      const auto* table = llvm::dyn_cast<llvm::GlobalVariable>(operand.get());
      if (table == nullptr || table->getAddressSpace() == kSharedSpace) continue;
      llvm::Value*& address = addresses[table];
      if (address == nullptr) {
        address = builder.CreatePtrAdd(
            emit_double_word(builder, device_abi::kVulkanTablesWord, table->getType()),
            builder.getInt64(writer.offset_of(*table)));
      }
      operand.set(address);
    }
  }
}

}  // namespace kiln::compiler::vulkan

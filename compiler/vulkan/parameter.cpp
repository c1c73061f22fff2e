// A kernel's parameter as push constants, with what does not fit them in device memory.
#include <llvm/Analysis/ValueTracking.h>

#include <map>

#include "compiler/gpu/shim.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Value;

constexpr std::uint32_t kArgumentsWord = offsetof(device_abi::GpuLaunch, arguments) / kWordBytes;
constexpr std::uint32_t kLaunchWords = sizeof(device_abi::GpuLaunch) / kWordBytes;
constexpr std::size_t kMostPushed = device_abi::kVulkanPushBytes / kWordBytes;
static_assert(kLaunchWords + 2 <= kMostPushed, "a launch's own words and the tables' must fit");

// Null for what is no number, or lies across words unevenly.
Value* from_words(llvm::LoadInst& load, std::uint32_t offset) {
  llvm::Type* type = load.getType();
  if (!type->isIntOrPtrTy() && !type->isFloatingPointTy()) return nullptr;
  const std::uint64_t bytes = load.getDataLayout().getTypeStoreSize(type);
  const std::uint32_t skipped = offset % kWordBytes;
  llvm::IRBuilder<> builder(&load);
  if (load.getDataLayout().getTypeSizeInBits(type) == 64 && skipped == 0) {
    llvm::CallInst* value = emit_double_word(builder, offset / kWordBytes, type);
    value->copyMetadata(load, {llvm::LLVMContext::MD_range});
    return value;
  }
  if (skipped + bytes > kWordBytes) return nullptr;
  llvm::CallInst* word = emit(builder, Operation::word, offset / kWordBytes, builder.getInt32Ty());
  if (type == word->getType()) word->copyMetadata(load, {llvm::LLVMContext::MD_range});
  return builder.CreateTruncOrBitCast(
      skipped == 0 ? word : builder.CreateLShr(word, std::uint64_t{skipped} * 8), type);
}

// The address in device memory of the parameter's byte `offset`.
Value* in_memory(llvm::IRBuilder<>& builder, std::int64_t offset) {
  constexpr auto kBlockAt = static_cast<std::int64_t>(offsetof(device_abi::GpuLaunch, header));
  Value* block = emit_double_word(builder, kArgumentsWord, builder.getInt64Ty());
  return builder.CreateIntToPtr(builder.CreateAdd(block, builder.getInt64(offset - kBlockAt)),
                                builder.getPtrTy(kGlobalSpace));
}

using WordUses = std::map<std::uint32_t, std::vector<llvm::Instruction*>>;

WordUses uses_of_words(llvm::Function& kernel) {
  WordUses uses;
  for (llvm::Instruction* call : find_all<llvm::CallInst>(kernel)) {
    const std::optional<OperationCall> found = operation_of(*call);
    if (found && found->operation == Operation::word) uses[found->number].push_back(call);
  }
  return uses;
}

// The last arguments are the ones that go, so that an address and its sizes stay together.
void spill(WordUses uses) {
  uses.try_emplace(kArgumentsWord);
  uses.try_emplace(kArgumentsWord + 1);
  while (uses.size() > kMostPushed) {
    const auto last = std::prev(uses.lower_bound(device_abi::kVulkanTablesWord));
    for (llvm::Instruction* use : last->second) {
      llvm::IRBuilder<> builder(use);
      replace(*use, builder.CreateLoad(builder.getInt32Ty(),
                                       in_memory(builder, std::int64_t{last->first} * kWordBytes)));
    }
    uses.erase(last);
  }
}

}  // namespace

void read_parameter_words(llvm::Function& kernel) {
  const llvm::Argument* parameter = kernel.getArg(0);
  for (llvm::Instruction* instruction : find_all<llvm::LoadInst>(kernel)) {
    auto& load = llvm::cast<llvm::LoadInst>(*instruction);
    std::int64_t offset = 0;
    if (llvm::GetPointerBaseWithConstantOffset(load.getPointerOperand(), offset,
                                               kernel.getDataLayout()) != parameter ||
        static_cast<std::uint64_t>(offset) >= parameter->getDereferenceableBytes()) {
      continue;
    }
    if (Value* value = from_words(load, static_cast<std::uint32_t>(offset))) replace(load, value);
  }
}

void read_rest_from_memory(llvm::Function& kernel) {
  llvm::IRBuilder<> builder(&kernel.getEntryBlock().front());
  kernel.getArg(0)->replaceAllUsesWith(
      builder.CreateAddrSpaceCast(in_memory(builder, 0), builder.getPtrTy()));
}

void choose_pushed_words(llvm::Function& kernel, VulkanShader& shader) {
  if (WordUses uses = uses_of_words(kernel); uses.size() > kMostPushed) spill(std::move(uses));
  // Each is read once, at the top. Under a condition, lavapipe would read it lane by lane.
  for (const auto& [word, uses] : uses_of_words(kernel)) {
    llvm::IRBuilder<> builder(&kernel.getEntryBlock().front());
    Value* pushed = emit(builder, Operation::word, shader.pushed.size(), builder.getInt32Ty());
    for (llvm::Instruction* use : uses) replace(*use, pushed);
    shader.pushed.push_back(word);
    shader.reads_arguments |= word == kArgumentsWord;
  }
}

}  // namespace kiln::compiler::vulkan

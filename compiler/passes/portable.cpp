#include "compiler/passes/portable.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "compiler/diagnostics.hpp"
#include "compiler/groups/barriers.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/field_marks.hpp"
#include "compiler/passes/flatten.hpp"
#include "compiler/passes/legality.hpp"
#include "compiler/passes/math_functions.hpp"
#include "compiler/passes/sites.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

// NaN and infinity keep their meaning, since Min and Max start from them and asserts look for them.
llvm::FastMathFlags fast_math_flags() {
  llvm::FastMathFlags flags = llvm::FastMathFlags::getFast();
  flags.setNoNaNs(false);
  flags.setNoInfs(false);
  return flags;
}

// Drops what the front end's target or the IR's author attached, so all targets start alike.
void normalise(llvm::Function& item, const CompileOptions& options) {
  item.setDoesNotThrow();
  for (llvm::Instruction& instruction : llvm::instructions(item)) {
    // A line that only calls into Kiln's headers would otherwise have no code to stop on.
    if (const llvm::DILocation* line = options.debug ? user_location(instruction) : nullptr) {
      instruction.setDebugLoc(line);
    }
    if (options.fast_math && llvm::isa<llvm::FPMathOperator>(instruction)) {
      instruction.setFastMathFlags(fast_math_flags());
    }
    if (is_streamed_vector(instruction)) continue;
    instruction.dropUnknownNonDebugMetadata(
        {llvm::LLVMContext::MD_loop, llvm::LLVMContext::MD_prof, llvm::LLVMContext::MD_range});
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr) continue;
    call->setAttributes(call->getAttributes().removeFnAttributes(item.getContext()));
    llvm::Function& callee = *call->getCalledFunction();
    if (is_math_function(callee)) {
      call->setAttributes({});
      call->setCallingConv(llvm::CallingConv::C);
      callee.setCallingConv(llvm::CallingConv::C);
      callee.setAttributes({});
      callee.setDoesNotAccessMemory();
      callee.setDoesNotThrow();
      callee.setWillReturn();
      callee.setSpeculatable();
    }
  }
}

void keep_only(llvm::Module& module, const std::set<std::string>& items, Optimizer& optimizer) {
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
    if (global.getName().starts_with("llvm.") && global.use_empty()) global.eraseFromParent();
  }
  for (llvm::GlobalValue& global : module.global_values()) {
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&global)) object->setComdat(nullptr);
    if (global.isDeclaration() || items.contains(global.getName().str())) continue;
    global.setDLLStorageClass(llvm::GlobalValue::DefaultStorageClass);
    global.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  optimizer.run(module, "globaldce");
  // A table must not take the name of an entry, or of a function that a back end calls.
  for (llvm::GlobalVariable& table : module.globals()) {
    table.setName("table");
    table.clearMetadata();
  }
}

// Targets write out a reduction number by number, so a large one would take minutes to compile.
void check_reductions(const Signature& signature, const std::string& path) {
  constexpr std::uint64_t kMostNumbers = 1024;
  for (const Slot& slot : lay_out_arguments(signature).slots) {
    if (slot.is_reduction() && slot.element.size() > kMostNumbers * slot.element.scalar.size) {
      fail(ErrorCode::compile_failed,
           "{}: error: reduction '{}' of kernel '{}' has over {} numbers; use atomics on a View",
           path, slot.path, signature.name, kMostNumbers);
    }
  }
}

void reset_metadata(llvm::Module& module, bool keep_lines) {
  if (!keep_lines) llvm::StripDebugInfo(module);
  for (llvm::NamedMDNode& node : llvm::make_early_inc_range(module.named_metadata())) {
    if (node.getName() != "llvm.dbg.cu") module.eraseNamedMetadata(&node);
  }
  if (keep_lines) {
    module.addModuleFlag(llvm::Module::Max, "Dwarf Version", 5);
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  }
}

[[noreturn]] void refuse_bitcode(llvm::Error error) {
  fail(ErrorCode::invalid_file, "the module's portable code cannot be read: {}",
       llvm::toString(std::move(error)));
}

}  // namespace

ModuleContents make_portable(Translation translation, const CompileOptions& options) {
  llvm::Module& module = *translation.module;
  check_module(module);
  ModuleContents contents{.options = options,
                          .dependencies = std::move(translation.dependencies),
                          .warnings = std::move(translation.warnings)};
  Optimizer optimizer;
  const bool is_own = llvm::is_contained(options.defines, kOwnModuleDefinition);
  Flattener flattener(optimizer, !is_own);
  std::set<std::string> items;
  for (Signature& signature : translation.kernels) {
    llvm::Function& item = *module.getFunction(*items.insert(item_symbol(signature.name)).first);
    check_reductions(signature, module.getSourceFileName());
    flattener.flatten(item);
    read_field_marks(item, signature);
    std::vector<Site> sites = extract_sites(item);
    if (signature.has_group()) extract_barriers(item, sites);
    optimizer.tidy(item);
    if (!is_own) check_item(item);
    normalise(item, options);
    contents.kernels.push_back({std::move(signature), std::move(sites)});
  }
  keep_only(module, items, optimizer);
  reset_metadata(module, options.debug);
  verify(module, "the front end");

  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  const auto bytes = std::as_bytes(std::span(bitcode));
  contents.portable.assign(bytes.begin(), bytes.end());
  return contents;
}

std::unique_ptr<llvm::Module> load_portable(llvm::LLVMContext& context,
                                            const ModuleContents& contents,
                                            std::span<const Entry> entries) {
  const llvm::StringRef bitcode(reinterpret_cast<const char*>(contents.portable.data()),
                                contents.portable.size());
  auto loaded = llvm::getLazyBitcodeModule({bitcode, "kiln"}, context);
  if (!loaded) refuse_bitcode(loaded.takeError());
  std::unique_ptr<llvm::Module> module = std::move(*loaded);

  std::set<const llvm::Function*> wanted;
  for (const Entry& entry : entries) {
    const llvm::Function* item = module->getFunction(item_symbol(entry.kernel));
    if (item == nullptr) fail(ErrorCode::not_found, "no code for kernel '{}'", entry.kernel);
    wanted.insert(item);
  }
  for (llvm::Function& function : *module) {
    if (!function.isDeclaration() && !wanted.contains(&function)) function.deleteBody();
  }
  if (llvm::Error error = module->materializeAll()) refuse_bitcode(std::move(error));
  for (llvm::Function& function : *module) {
    if (wanted.contains(&function)) function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  return module;
}

}  // namespace kiln::compiler

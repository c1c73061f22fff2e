// The library's entry point.
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <array>
#include <cctype>

#include "compiler/frontend/frontend.hpp"
#include "compiler/isolate.hpp"
#include "compiler/passes/portable.hpp"
#include "compiler/targets.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

// Without a handler, LLVM prints its diagnostics and exits on an error.
class ErrorCollector : public llvm::DiagnosticHandler {
 public:
  explicit ErrorCollector(std::string& errors) : errors_(errors) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    if (info.getSeverity() == llvm::DS_Error) {
      llvm::raw_string_ostream stream(errors_);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      info.print(printer);
      stream << '\n';
    }
    return true;
  }

 private:
  std::string& errors_;
};

void with_context(const std::function<void(llvm::LLVMContext&)>& work) {
  run_on_large_stack([&] {
    std::string errors;
    llvm::LLVMContext context;
    context.setDiagnosticHandler(std::make_unique<ErrorCollector>(errors));
    try {
      work(context);
    } catch (const Error& error) {
      // Shared code, such as the argument layout, does not know that it serves a compile.
      if (error.code() != ErrorCode::invalid_argument) throw;
      fail(ErrorCode::compile_failed, "error: {}", error.what());
    }
    if (!errors.empty()) fail(ErrorCode::compile_failed, "error: {}", errors);
  });
}

TargetFamily family_of(const Target& target) {
  std::string known;
  for (const TargetFamily& family :
       {cpu_family(), nvptx_family(), amdgpu_family(), vulkan_family(), wasm_family()}) {
    if (family.knows(target)) return family;
    known.append(known.empty() ? "" : "; ").append(family.names);
  }
  fail(ErrorCode::unsupported, "'{}' is not a target; the compiler knows {}", target.name, known);
}

// Readable in a profiler, and legal in every target's assembler.
std::string entry_symbol(const std::string& kernel, std::size_t position) {
  std::string symbol = "kiln_";
  for (const char c : kernel) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      symbol += c;
    } else if (symbol.back() != '_') {
      symbol += '_';
    }
  }
  return fmt::format("{}{}{}", symbol, symbol.back() == '_' ? "" : "_", position);
}

class LlvmCompiler final : public Compiler {
 public:
  ModuleContents translate(const Source& source, const CompileOptions& options) const override {
    if (!llvm::is_contained({0, 1, 4, 8, 16, 32}, options.lanes)) {
      fail(ErrorCode::invalid_argument,
           "lanes is {}; it must be 4, 8, 16 or 32, or 1 for one work item at a time, or 0 to let "
           "the compiler choose",
           options.lanes);
    }
    ModuleContents contents;
    with_context([&](llvm::LLVMContext& context) {
      contents = make_portable(is_llvm_ir(source) ? translate_ir(context, source)
                                                  : translate_cpp(context, source, options),
                               options);
    });
    return contents;
  }

  Image generate(const ModuleContents& contents, const Target& target,
                 std::vector<Entry> entries) const override {
    const TargetFamily family = family_of(target);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      entries[i].symbol = entry_symbol(entries[i].kernel, i);
    }
    Image image{target, std::move(entries), {}, contents.options.debug};
    with_context([&](llvm::LLVMContext& context) {
      family.generate(*load_portable(context, contents, image.entries), contents, image);
    });
    return image;
  }
};

}  // namespace

const KernelInfo& kernel_of(const ModuleContents& contents, const Entry& entry) {
  for (const KernelInfo& kernel : contents.kernels) {
    if (kernel.signature.name == entry.kernel) return kernel;
  }
  fail(ErrorCode::not_found, "the module has no kernel '{}'", entry.kernel);
}

const Signature& signature_of(const ModuleContents& contents, const Entry& entry) {
  return kernel_of(contents, entry).signature;
}

}  // namespace kiln::compiler

extern "C" KILN_API const kiln::Compiler* kiln_compiler_for_build(const char* build_id) {
  static const kiln::compiler::LlvmCompiler compiler;
  return kiln::compiler_build_id() == build_id ? &compiler : nullptr;
}

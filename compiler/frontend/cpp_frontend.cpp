// Runs Clang in process.
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Basic/Stack.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/IR/Module.h>

#include <set>

#include "compiler/diagnostics.hpp"
#include "compiler/frontend/cpp_kernel.hpp"
#include "compiler/frontend/file_system.hpp"
#include "compiler/frontend/frontend.hpp"
#include "compiler/frontend/macro_shield.hpp"
#include "platform/fail.hpp"
#include "platform/files.hpp"

namespace kiln::compiler {
namespace {

struct Parsed {
  std::unique_ptr<llvm::Module> module;
  std::vector<CppKernel> kernels;
};

bool is_kernel(const clang::FunctionDecl& function) {
  return llvm::any_of(function.specific_attrs<clang::AnnotateAttr>(), [](const auto* attribute) {
    return attribute->getAnnotation() == "kiln.kernel";
  });
}

// Runs after the code generator, while the AST is still there.
class KernelCollector : public clang::ASTConsumer {
 public:
  KernelCollector(clang::CodeGenerator& generator, Parsed& parsed)
      : generator_(generator), parsed_(parsed) {}

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    clang::DiagnosticsEngine& diagnostics = ast.getDiagnostics();
    if (diagnostics.hasErrorOccurred()) return;
    std::set<std::string> names;
    for (const llvm::Function& code : *generator_.GetModule()) {
      if (code.isDeclaration()) continue;
      const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(
          generator_.GetDeclForMangledName(code.getName()));
      if (function == nullptr || !is_kernel(*function)) continue;
      if (const clang::FunctionDecl* definition = function->getDefinition()) function = definition;
      CppKernel kernel{.symbol = code.getName().str()};
      if (!describe_kernel(*function, kernel)) continue;
      if (!names.insert(kernel.signature.name).second) {
        diagnostics.Report(function->getLocation(),
                           diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                                       "another kernel is also named '%0'"))
            << kernel.signature.name;
      }
      parsed_.kernels.push_back(std::move(kernel));
    }
    parsed_.module = generator_.ReleaseModule();
  }

 private:
  clang::CodeGenerator& generator_;
  Parsed& parsed_;
};

// Unlike Clang's own actions it runs no LLVM pass, and so touches none of LLVM's global options.
class TranslateAction : public clang::ASTFrontendAction {
 public:
  TranslateAction(llvm::LLVMContext& context, Parsed& parsed)
      : context_(context), parsed_(parsed) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang,
                                                        llvm::StringRef file) override {
    shield_headers_from_macros(clang.getPreprocessor());
    std::unique_ptr<clang::CodeGenerator> generator = CreateLLVMCodeGen(clang, file, context_);
    auto collector = std::make_unique<KernelCollector>(*generator, parsed_);
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::move(generator));
    consumers.push_back(std::move(collector));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

 private:
  llvm::LLVMContext& context_;
  Parsed& parsed_;
};

std::vector<std::string> clang_arguments(const std::string& path, const CompileOptions& options) {
  const std::string root(kHeaderRoot);
  // clang-format off
  std::vector<std::string> arguments{
      "-triple", kPortableTriple, "-x", "c++", "-std=c++20", "-O2", "-fgnuc-version=4.2.1",
      "-ffreestanding", "-fno-rtti", "-fno-threadsafe-statics", "-ffp-contract=off",
      "-relaxed-aliasing", "-fno-finite-loops", "-discard-value-names",
      "-nostdsysteminc", "-nobuiltininc", "-isystem", root + "include", "-isystem", root + "std",
      // Line tables are always made, since errors name lines. They are dropped unless asked for.
      "-debug-info-kind=line-tables-only", "-dwarf-version=5", "-fdebug-compilation-dir=.",
      "-main-file-name", llvm::sys::path::filename(path).str(),
      "-disable-pragma-debug-crash", "-ferror-limit", "20",
      // Each of these would leave undefined behaviour, or a cache entry that is stale at once.
      "-Werror=return-type", "-Werror=division-by-zero", "-Werror=date-time",
      "-Werror=return-stack-address", "-Wuninitialized", "-Wno-pragma-once-outside-header",
      "-D__KILN_DEVICE__=1", "-D__host__=", "-D__device__=", "-D__forceinline__=inline",
      options.bounds_checks ? "-DKILN_BOUNDS_CHECKS=1" : "-DKILN_BOUNDS_CHECKS=0"};
  // clang-format on
  if (options.bounds_checks) {
    arguments.insert(arguments.end(), {"-fsanitize=array-bounds", "-fsanitize-trap=array-bounds"});
  }
  for (const std::string& define : options.defines)
    arguments.insert(arguments.end(), {"-D", define});
  for (const std::string& folder : options.include_dirs) {
    arguments.insert(arguments.end(), {"-I", folder});
  }
  return arguments;
}

bool run_clang(llvm::LLVMContext& context, const Source& source, const CompileOptions& options,
               Parsed& parsed, FilesRead& read, llvm::raw_ostream& messages) {
  const std::vector<std::string> arguments = clang_arguments(source.path, options);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  auto invocation = std::make_shared<clang::CompilerInvocation>();
  clang::DiagnosticOptions plain;
  clang::DiagnosticsEngine early(clang::DiagnosticIDs::create(), plain,
                                 new clang::TextDiagnosticPrinter(messages, plain));
  if (!clang::CompilerInvocation::CreateFromArgs(*invocation, pointers, early)) return false;
  // Set here and not as an argument, where a name that starts with '-' would be an option.
  const std::string path = source.path == "-" ? "./-" : source.path;
  invocation->getFrontendOpts().Inputs = {
      clang::FrontendInputFile(path, clang::InputKind(clang::Language::CXX))};
  invocation->getPreprocessorOpts().addRemappedFile(
      path, llvm::MemoryBuffer::getMemBufferCopy(source.text, path).release());

  clang::CompilerInstance clang(invocation);
  clang.setVirtualFileSystem(make_file_system(read));
  clang.createDiagnostics(new clang::TextDiagnosticPrinter(messages, clang.getDiagnosticOpts()));
  clang.setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
  TranslateAction action(context, parsed);
  return clang.ExecuteAction(action) && parsed.module != nullptr;
}

}  // namespace

Translation translate_cpp(llvm::LLVMContext& context, const Source& source,
                          const CompileOptions& options) {
  if (source.text.find('\0') != std::string::npos) {
    fail(ErrorCode::compile_failed,
         "'{}' is not C++ or LLVM IR: it holds zero bytes, as binary files and UTF-16 do. Source "
         "must be UTF-8",
         source.path);
  }
  Parsed parsed;
  FilesRead read;
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  // About 8 MiB below the bottom that it noted, Clang moves to a small new stack. Starting below
  // that point keeps it on this thread's large one.
  clang::noteBottomOfStack();
  void* volatile gap = __builtin_alloca(clang::DesiredStackSize + 4096);
  static_cast<void>(gap);
  const bool succeeded = run_clang(context, source, options, parsed, read, stream);
  messages = llvm::StringRef(messages).rtrim().str();
  if (!succeeded) fail(ErrorCode::compile_failed, "{}", messages);

  for (const llvm::GlobalValue& global : parsed.module->global_values()) {
    if (global.getName().starts_with("kiln.")) {
      fail(ErrorCode::compile_failed, "{}: error: the name '{}' is reserved, as are all of 'kiln.'",
           source.path, global.getName().str());
    }
  }
  Translation translation{std::move(parsed.module), {}, {}, messages};
  for (const CppKernel& kernel : parsed.kernels) {
    add_item_function(*translation.module, kernel);
    translation.kernels.push_back(kernel.signature);
  }
  // Clang looks the source up by name, but compiles the text that it was handed.
  llvm::SmallString<256> own_path(source.path);
  llvm::sys::path::make_absolute(platform::working_directory(), own_path);
  read.erase(own_path.str().str());
  for (const auto& [path, digest] : read) translation.dependencies.push_back({path, digest});
  return translation;
}

}  // namespace kiln::compiler

// Accepts kernels written as LLVM IR, under the convention of docs/llvm-ir.md.
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

#include "compiler/frontend/frontend.hpp"
#include "compiler/frontend/ir_signature.hpp"
#include "compiler/isolate.hpp"
#include "compiler/item.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

constexpr const char* kKernelAttribute = "kiln-kernel";

bool is_bitcode(llvm::StringRef text) {
  return llvm::isBitcode(text.bytes_begin(), text.bytes_end());
}

llvm::StringRef without_byte_order_mark(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

template <class Printable>
std::string printed(const Printable& value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return text;
}

std::unique_ptr<llvm::Module> parse_text(llvm::LLVMContext& context, const std::string& path,
                                         llvm::StringRef text) {
  auto module = std::make_unique<llvm::Module>(path, context);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, path), {});
  llvm::SMDiagnostic error;
  llvm::LLParser parser(sources.getMemoryBuffer(1)->getBuffer(), sources, error, module.get(),
                        nullptr, context);
  // Upgrading debug information would end the process on a module that does not verify.
  if (parser.Run(/*UpgradeDebugInfo=*/false)) {
    std::string message;
    llvm::raw_string_ostream stream(message);
    error.print(nullptr, stream, false);
    fail(ErrorCode::compile_failed, "{}", llvm::StringRef(message).rtrim().str());
  }
  return module;
}

std::unique_ptr<llvm::Module> parse_bitcode(llvm::LLVMContext& context, const Source& source) {
  auto module = llvm::parseBitcodeFile({source.text, source.path}, context);
  if (!module) {
    fail(ErrorCode::compile_failed, "{}: error: the bitcode cannot be read: {}", source.path,
         llvm::toString(module.takeError()));
  }
  return std::move(*module);
}

// The source as text that is known to parse and verify.
std::string checked_text(const Source& source) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module =
      is_bitcode(source.text)
          ? parse_bitcode(context, source)
          : parse_text(context, source.path, without_byte_order_mark(source.text));
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(*module, &stream)) {
    fail(ErrorCode::compile_failed, "{}: error: the IR is not valid: {}", source.path,
         llvm::StringRef(problems).rtrim().str());
  }
  return printed(*module);
}

void adopt_portable_target(llvm::Module& module, const std::string& path) {
  const llvm::DataLayout& given = module.getDataLayout();
  const llvm::Align word = given.getABIIntegerTypeAlignment(64);
  if (!given.isDefault() && (given.isBigEndian() || given.getPointerSize() != 8 || word != 8 ||
                             given.getAllocaAddrSpace() != 0)) {
    fail(ErrorCode::compile_failed,
         "{}: error: the data layout must be little-endian, with 64-bit pointers in address space "
         "0 and naturally aligned numbers",
         path);
  }
  const llvm::Triple triple(kPortableTriple);
  module.setTargetTriple(triple);
  module.setDataLayout(triple.computeDataLayout());
  module.setSourceFileName(path);
}

Signature add_item_function(llvm::Function& kernel, const std::string& path) {
  Signature signature;
  const std::string name = kernel.getName().str();
  if (name.empty()) fail(ErrorCode::compile_failed, "{}: error: a kernel needs a name", path);
  try {
    signature = parse_ir_signature(kernel.getFnAttribute(kKernelAttribute).getValueAsString());
  } catch (const Error& error) {
    fail(ErrorCode::compile_failed, "{}: error: in the signature of '{}': {}", path, name,
         error.what());
  }
  signature.name = name;

  llvm::LLVMContext& context = kernel.getContext();
  llvm::FunctionType* type = item_type(context, signature);
  llvm::FunctionType* expected =
      signature.result ? llvm::FunctionType::get(scalar_type(context, signature.result->scalar),
                                                 type->params().drop_back(), false)
                       : type;
  if (kernel.getFunctionType() != expected) {
    fail(ErrorCode::compile_failed, "{}: error: the signature of '{}' needs type {}, but it has {}",
         path, name, printed(*expected), printed(*kernel.getFunctionType()));
  }
  llvm::IRBuilder<> builder(context);
  llvm::Function* item = start_function(builder, *kernel.getParent(), type, item_symbol(name));
  std::vector<llvm::Value*> arguments;
  arguments.reserve(expected->getNumParams());
  for (unsigned i = 0; i < expected->getNumParams(); ++i) arguments.push_back(item->getArg(i));
  llvm::CallInst* call = builder.CreateCall(&kernel, arguments);
  call->setCallingConv(kernel.getCallingConv());
  if (signature.result) builder.CreateStore(call, item->getArg(arguments.size()));
  builder.CreateRetVoid();
  return signature;
}

}  // namespace

bool is_llvm_ir(const Source& source) {
  if (is_bitcode(source.text) || source.path.ends_with(".ll") || source.path.ends_with(".bc")) {
    return true;
  }
  const llvm::StringRef text = without_byte_order_mark(source.text).ltrim();
  return llvm::any_of(std::array{";", "define ", "declare ", "target triple", "target datalayout",
                                 "source_filename", "attributes #", "@", "%"},
                      [&](const char* opening) { return text.starts_with(opening); });
}

Translation translate_ir(llvm::LLVMContext& context, const Source& source) {
  // LLVM's readers trust their input, and can crash or exit on a damaged file.
  const std::optional<std::string> text = run_isolated([&] { return checked_text(source); });
  if (!text) {
    fail(ErrorCode::compile_failed, "{}: error: the IR is damaged, and LLVM cannot read it",
         source.path);
  }
  Translation translation{parse_text(context, source.path, *text)};
  llvm::Module& module = *translation.module;
  if (llvm::getDebugMetadataVersionFromModule(module) != llvm::DEBUG_METADATA_VERSION) {
    llvm::StripDebugInfo(module);
  }
  adopt_portable_target(module, source.path);
  std::vector<llvm::Function*> kernels;
  for (llvm::GlobalValue& global : module.global_values()) {
    if (global.getName().starts_with("kiln.")) {
      fail(ErrorCode::compile_failed, "{}: error: the name '{}' is reserved, as are all of 'kiln.'",
           source.path, global.getName().str());
    }
    auto* function = llvm::dyn_cast<llvm::Function>(&global);
    if (function != nullptr && function->hasFnAttribute(kKernelAttribute)) {
      kernels.push_back(function);
    }
  }
  for (llvm::Function* kernel : kernels) {
    translation.kernels.push_back(add_item_function(*kernel, source.path));
  }
  return translation;
}

}  // namespace kiln::compiler

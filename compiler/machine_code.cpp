#include "compiler/machine_code.hpp"

#include <lld/Common/Driver.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <future>
#include <mutex>
#include <span>

#include "compiler/pipe.hpp"
#include "platform/fail.hpp"

LLD_HAS_DRIVER(elf)
LLD_HAS_DRIVER(wasm)

namespace kiln::compiler {
namespace {

std::string emit(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type) {
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    fail(ErrorCode::unsupported, "this LLVM cannot emit code for {}",
         module.getTargetTriple().str());
  }
  passes.run(module);
  return code.str().str();
}

std::vector<std::byte> link(const std::string& object, std::vector<const char*> command,
                            const std::vector<std::string>& arguments) {
  // LLD keeps its state in globals. Callers of Compiler::generate hold off fork(). A ForkSafeMutex
  // here would join this library's own list, which a fork takes before libkiln's: a deadlock.
  static auto* const mutex = new std::mutex;
  static bool usable = true;
  const std::scoped_lock lock(*mutex);
  if (!usable) fail(ErrorCode::internal, "the linker cannot run again after an earlier failure");

  // LLD only takes paths. A file in memory and a pipe spare it the need for a writable folder.
  const int input = memfd_create("kiln.o", MFD_CLOEXEC);
  const llvm::scope_exit close_input([&] { close(input); });
  if (input < 0 || write(input, object.data(), object.size()) != std::ssize(object)) {
    fail(ErrorCode::io, "cannot hand an object to the linker: {}", std::strerror(errno));
  }
  Pipe output;
  std::future<std::string> linked = std::async(std::launch::async, [&] { return output.drain(); });
  const std::string input_path = fmt::format("/proc/self/fd/{}", input);
  const std::string output_path = fmt::format("/proc/self/fd/{}", output.write_end());
  command.insert(command.end(),
                 {"-shared", "--threads=1", "-o", output_path.c_str(), input_path.c_str()});
  for (const std::string& argument : arguments) command.push_back(argument.c_str());
  std::string errors;
  llvm::raw_string_ostream stream(errors);
  const lld::Result result = lld::lldMain(
      command, stream, stream, {{lld::Gnu, &lld::elf::link}, {lld::Wasm, &lld::wasm::link}});
  output.finish_writing();
  usable = result.canRunAgain;
  const std::string code = linked.get();
  if (result.retCode != 0) fail(ErrorCode::compile_failed, "linking failed: {}", errors);
  const auto bytes = std::as_bytes(std::span(code));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& triple,
                                                  const std::string& processor,
                                                  const std::string& features, bool optimise) {
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(llvm::Triple(triple), problem);
  if (target == nullptr) fail(ErrorCode::unsupported, "{}", problem);
  llvm::TargetOptions options;
  // Only operations flagged by fast math may fuse, so that default results match on all devices.
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      llvm::Triple(triple), processor, features, options, llvm::Reloc::PIC_, std::nullopt,
      optimise ? llvm::CodeGenOptLevel::Aggressive : llvm::CodeGenOptLevel::None));
}

void retarget(llvm::Module& module, const llvm::TargetMachine& machine) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
}

std::string emit_object(llvm::Module& module, llvm::TargetMachine& machine) {
  return emit(module, machine, llvm::CodeGenFileType::ObjectFile);
}

std::string emit_assembly(llvm::Module& module, llvm::TargetMachine& machine) {
  return emit(module, machine, llvm::CodeGenFileType::AssemblyFile);
}

std::vector<std::byte> link_shared_object(const std::string& object,
                                          const std::vector<std::string>& arguments) {
  return link(object, {"ld.lld", "--no-undefined"}, arguments);
}

std::vector<std::byte> link_side_module(const std::string& object) {
  return link(object, {"wasm-ld", "--experimental-pic", "--unresolved-symbols=import-dynamic"},
              {"-Bsymbolic", "--soname=kiln"});
}

}  // namespace kiln::compiler

#include "compiler/diagnostics.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include "platform/fail.hpp"

namespace kiln::compiler {

const llvm::DILocation* user_location(const llvm::Instruction& instruction) {
  const llvm::DILocation* found = nullptr;
  for (const llvm::DILocation* at = instruction.getDebugLoc().get(); at != nullptr;
       at = at->getInlinedAt()) {
    if (at->getLine() == 0) continue;
    found = at;
    if (!at->getFilename().starts_with(kHeaderRoot)) break;
  }
  return found;
}

SourceLine user_line(const llvm::Instruction& instruction) {
  const llvm::DILocation* at = user_location(instruction);
  if (at == nullptr) return {instruction.getModule()->getSourceFileName(), 0};
  return {at->getFilename().str(), at->getLine()};
}

void refuse(const llvm::Instruction& instruction, const std::string& reason) {
  const SourceLine at = user_line(instruction);
  if (at.line != 0) fail(ErrorCode::compile_failed, "{}:{}: error: {}", at.file, at.line, reason);
  fail(ErrorCode::compile_failed, "{}: error: in '{}': {}", at.file,
       readable_name(instruction.getFunction()->getName()), reason);
}

std::string readable_name(std::string_view symbol) { return llvm::demangle(symbol); }

}  // namespace kiln::compiler

// Turns a place in the IR back into a line of the user's source.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace llvm {
class DILocation;
class Instruction;
}  // namespace llvm

namespace kiln::compiler {

/// Where Kiln's own headers appear to be. They are built into the library.
inline constexpr std::string_view kHeaderRoot = "/<kiln>/";

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;  ///< 0 for IR without line tables.
};

/// The innermost line outside Kiln's headers among those that were inlined to give `instruction`.
const llvm::DILocation* user_location(const llvm::Instruction& instruction);
SourceLine user_line(const llvm::Instruction& instruction);

/// Throws compile_failed, as "file:line: error: <reason>".
[[noreturn]] void refuse(const llvm::Instruction& instruction, const std::string& reason);

/// A C++ function's or variable's name as its author wrote it.
std::string readable_name(std::string_view symbol);

}  // namespace kiln::compiler

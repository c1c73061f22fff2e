// Keeps what LLVM does on bad input away from the user's process and stack.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace kiln::compiler {

/// Runs `work` in a child process and returns its text, or nothing if the child crashed, ran out of
/// time or took too much memory. A kiln::Error is thrown again here.
std::optional<std::string> run_isolated(const std::function<std::string()>& work);

/// Runs `work` on a thread with a very large stack, since Clang and LLVM recurse as deeply as their
/// input nests. Exceptions are thrown again here.
void run_on_large_stack(const std::function<void()>& work);

}  // namespace kiln::compiler

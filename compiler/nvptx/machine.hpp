#pragma once

#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
}

namespace kiln::compiler {

std::unique_ptr<llvm::TargetMachine> nvptx_machine(const std::string& chip = "sm_75");

}  // namespace kiln::compiler

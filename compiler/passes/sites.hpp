#pragma once

#include <vector>

#include "image/site.hpp"

namespace llvm {
class Function;
class FunctionCallee;
class Module;
}  // namespace llvm

namespace kiln::compiler {

/// kFailFunction or kPrintFunction.
llvm::FunctionCallee declare_report(llvm::Module& module, bool fails);

/// Numbers the reports of a flat item function. Their text moves to the returned table, and the
/// calls become kFailFunction and kPrintFunction. A format that does not fit is a compile error.
std::vector<Site> extract_sites(llvm::Function& item);

}  // namespace kiln::compiler

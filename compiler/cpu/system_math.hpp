// The C library's part in CPU images: libm, and libmvec for vectors.
#pragma once

#include <string>
#include <vector>

namespace llvm {
class TargetLibraryInfoImpl;
}

namespace kiln::compiler {

/// Tells LLVM's vectorisers of each function in this machine's libmvec that the x86-64 level runs.
void add_vector_math(llvm::TargetLibraryInfoImpl& library, int level);

/// The paths of the libraries that an image may call.
const std::vector<std::string>& system_libraries();

}  // namespace kiln::compiler

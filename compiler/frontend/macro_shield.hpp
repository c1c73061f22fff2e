#pragma once

namespace clang {
class Preprocessor;
}

namespace kiln::compiler {

/// Hides the user's macros while Kiln's headers are read, so that -DN=64 or -DT=float cannot
/// replace a name inside them.
void shield_headers_from_macros(clang::Preprocessor& preprocessor);

}  // namespace kiln::compiler

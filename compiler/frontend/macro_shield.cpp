#include "compiler/frontend/macro_shield.hpp"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/MapVector.h>

#include "compiler/diagnostics.hpp"

namespace kiln::compiler {
namespace {

class MacroShield : public clang::PPCallbacks {
 public:
  explicit MacroShield(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* /*macro*/) override {
    clang::IdentifierInfo* identifier = name.getIdentifierInfo();
    const llvm::StringRef text = identifier->getName();
    if (!inside_ && !text.starts_with("_") && !text.starts_with("KILN_")) {
      hidden_.try_emplace(identifier);
    }
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason /*reason*/,
                        clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                        clang::SourceLocation location) override {
    const auto entry = preprocessor_.getSourceManager().getFileEntryRefForID(file);
    const bool inside = entry && entry->getName().starts_with(kHeaderRoot);
    if (inside == std::exchange(inside_, inside)) return;
    for (auto& [name, definition] : hidden_) {
      if (inside) definition = preprocessor_.getMacroInfo(name);
      if (definition == nullptr) continue;
      if (inside) {
        using Undef = clang::UndefMacroDirective;
        Undef* memory = preprocessor_.getPreprocessorAllocator().Allocate<Undef>();
        preprocessor_.appendMacroDirective(name, std::construct_at(memory, location));
      } else {
        preprocessor_.appendDefMacroDirective(name, definition);
      }
    }
  }

 private:
  clang::Preprocessor& preprocessor_;
  bool inside_ = false;
  llvm::MapVector<clang::IdentifierInfo*, clang::MacroInfo*> hidden_;
};

}  // namespace

void shield_headers_from_macros(clang::Preprocessor& preprocessor) {
  preprocessor.addPPCallbacks(std::make_unique<MacroShield>(preprocessor));
}

}  // namespace kiln::compiler

#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <string>

namespace kiln::compiler {

/// Absolute paths and their digests. A path that was missing has an empty one.
using FilesRead = std::map<std::string, std::string>;

/// What Clang sees: Kiln's headers under kHeaderRoot, and the disk, whose use goes to `read`.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_file_system(FilesRead& read);

}  // namespace kiln::compiler

#include "compiler/frontend/file_system.hpp"

#include "compiler/diagnostics.hpp"
#include "compiler/frontend/embedded_headers.hpp"
#include "platform/files.hpp"
#include "platform/hash.hpp"

namespace kiln::compiler {
namespace {

namespace vfs = llvm::vfs;

class RecordingFileSystem : public vfs::ProxyFileSystem {
 public:
  explicit RecordingFileSystem(FilesRead& read)
      : ProxyFileSystem(vfs::createPhysicalFileSystem()), read_(read) {}

  // LLVM would answer with $PWD, which can hold a link that later leads to another folder, and it
  // aborts where the folder has been deleted.
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override {
    return folder_.empty() ? "/(deleted folder)" : folder_;
  }

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    llvm::ErrorOr<vfs::Status> found = std::make_error_code(std::errc::no_such_file_or_directory);
    if (!folder_.empty() || llvm::sys::path::is_absolute(path))
      found = ProxyFileSystem::status(path);
    // Opening a pipe would block, and a device could be endless.
    if (found && !found->isRegularFile() && !found->isDirectory()) {
      return std::make_error_code(std::errc::invalid_argument);
    }
    if (!found || found->isRegularFile()) note(path, static_cast<bool>(found));
    return found;
  }

  // The digest is taken before Clang reads, so an edit in between shows as a changed file.
  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    if (const auto found = status(path); !found) return found.getError();
    return ProxyFileSystem::openFileForRead(path);
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForReadBinary(
      const llvm::Twine& path) override {
    return openFileForRead(path);
  }

 private:
  void note(const llvm::Twine& path, bool exists) {
    llvm::SmallString<256> absolute;
    path.toVector(absolute);
    if (makeAbsolute(absolute) || absolute.starts_with(kHeaderRoot)) return;
    const auto [entry, is_new] = read_.try_emplace(absolute.str().str());
    if (!is_new || !exists) return;
    if (const auto buffer = getUnderlyingFS().getBufferForFile(absolute)) {
      entry->second = platform::digest(std::string_view((*buffer)->getBuffer()));
    }
  }

  FilesRead& read_;
  std::string folder_ = platform::working_directory();  // Empty if it has been deleted.
};

}  // namespace

llvm::IntrusiveRefCntPtr<vfs::FileSystem> make_file_system(FilesRead& read) {
  auto headers = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  for (const EmbeddedHeader& header : embedded_headers()) {
    headers->addFile(std::string(kHeaderRoot).append(header.path), 0,
                     llvm::MemoryBuffer::getMemBuffer(header.text));
  }
  auto all = llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<RecordingFileSystem>(read));
  all->pushOverlay(headers);
  return all;
}

}  // namespace kiln::compiler

// Calls of a library's functions.
#pragma once

#include <kiln/function.hpp>
#include <string>
#include <vector>

#include "core/tvm/frame.hpp"
#include "core/tvm/library.hpp"

namespace kiln::tvm {

/// A call waits for the queued work, and returns when the library's code has.
class LibraryFunction final : public detail::FunctionState {
 public:
  LibraryFunction(std::shared_ptr<Library> library, std::string name, void* entry)
      : library_(std::move(library)), name_(std::move(name)), entry_(entry) {}

  Library& library() const { return *library_; }
  const std::string& name() const { return name_; }
  void* entry() const { return entry_; }

  Value call(Values arguments) override;

 private:
  std::shared_ptr<Library> library_;
  std::string name_;
  void* entry_;
};

/// A function with its arguments, laid out once for any number of calls. Both must outlive it.
class BoundCall {
 public:
  /// `lanes` is empty, or says of each argument whether its last axis is the lanes of its type.
  BoundCall(const LibraryFunction& function, Values arguments, const std::vector<bool>& lanes = {});
  BoundCall(const BoundCall&) = delete;
  BoundCall& operator=(const BoundCall&) = delete;

  /// The library's executor must have no work queued on the tensors.
  Value run();

 private:
  /// Aligned and row-major, in place of a tensor that is not, is read-only, or is another
  /// executor's.
  struct Copy {
    const Tensor* tensor;
    std::vector<void**> users;  ///< Where its address goes.
    // Only during a call:
    std::span<std::byte> bytes;
    std::string digest;
  };
  /// What an argument points to.
  struct Room {
    DLTensor tensor;
    ByteArray bytes;
    std::string text;
  };

  Any describe(const Value& value, bool has_lanes, Room& room);
  void find_memory(const Tensor& tensor, void*& data);
  Value invoke(const Frame& frame);
  void copy_back() const;

  const LibraryFunction& function_;
  Abi abi_;
  std::vector<Room> rooms_;
  std::vector<Copy> copies_;
  std::vector<Any> arguments_;
  std::vector<std::uint64_t> legacy_words_;
  std::vector<int> legacy_tags_;
};

}  // namespace kiln::tvm

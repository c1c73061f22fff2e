// What one thread holds while it runs a library's code.
#pragma once

#include <exception>
#include <forward_list>
#include <kiln/value.hpp>
#include <string>
#include <vector>

namespace kiln::tvm {

class Library;

/// Aligned for the tensors of either ABI.
struct Block {
  struct Free {
    void operator()(std::byte* data) const;
  };

  /// Throws out_of_memory.
  static Block allocate(std::uint64_t bytes);

  std::unique_ptr<std::byte, Free> data;
  std::uint64_t bytes = 0;
};

/// It is the calling thread's current frame for as long as it lives.
class Frame {
 public:
  explicit Frame(Library& library);
  ~Frame();
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  /// Null on a thread that Kiln did not call the library on.
  static Frame* current();

  Library& library() const { return library_; }

  /// Keeps the error for when the code returns a failure.
  void raise(std::exception_ptr error) noexcept { error_ = std::move(error); }
  /// The error of code that returned `status`.
  std::exception_ptr error(int status) const;

  /// Code that fails does not free its workspace, so the frame does.
  void* take_workspace(std::uint64_t bytes);
  bool give_back_workspace(const void* data);

  /// Keeps a callee's result, which the code only borrows, until the frame ends.
  const std::string& keep(std::string text) { return texts_.emplace_front(std::move(text)); }

 private:
  Library& library_;
  Frame* outer_;
  std::exception_ptr error_;
  std::vector<Block> workspace_;
  std::forward_list<std::string> texts_;
};

}  // namespace kiln::tvm

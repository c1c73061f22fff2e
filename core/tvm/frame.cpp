#include "core/tvm/frame.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "core/tvm/abi.hpp"
#include "platform/fail.hpp"

namespace kiln::tvm {
namespace {

constexpr std::align_val_t kAlignment{alignment_of(Abi::legacy)};
constexpr std::uint64_t kMostBlockBytes = std::min<std::uint64_t>(1ULL << 46U, PTRDIFF_MAX);

// Loops take and free workspace in each pass, so a thread keeps some for reuse.
constexpr std::size_t kMostSpareBlocks = 16;
constexpr std::size_t kMostSpareBytes = std::size_t{64} << 20U;

std::vector<Block>& spare_blocks() {
  thread_local std::vector<Block> blocks;
  return blocks;
}

Frame*& innermost() {
  thread_local Frame* frame = nullptr;
  return frame;
}

}  // namespace

void Block::Free::operator()(std::byte* data) const { ::operator delete(data, kAlignment); }

Block Block::allocate(std::uint64_t bytes) {
  void* data = bytes <= kMostBlockBytes ? ::operator new(bytes, kAlignment, std::nothrow) : nullptr;
  if (data == nullptr)
    fail(ErrorCode::out_of_memory, "the host has no room for {} bytes of a library's workspace",
         bytes);
  return {std::unique_ptr<std::byte, Free>(static_cast<std::byte*>(data)), bytes};
}

Frame::Frame(Library& library) : library_(library), outer_(std::exchange(innermost(), this)) {}

Frame::~Frame() { innermost() = outer_; }

Frame* Frame::current() { return innermost(); }

std::exception_ptr Frame::error(int status) const {
  if (error_) return error_;
  return std::make_exception_ptr(
      Error(ErrorCode::call_failed, fmt::format("it returned {}, and gave no reason", status)));
}

void* Frame::take_workspace(std::uint64_t bytes) {
  std::vector<Block>& spare = spare_blocks();
  const auto fits = std::ranges::find_if(
      spare, [&](const Block& block) { return bytes <= block.bytes && block.bytes / 2 <= bytes; });
  if (fits == spare.end()) return workspace_.emplace_back(Block::allocate(bytes)).data.get();
  workspace_.push_back(std::move(*fits));
  spare.erase(fits);
  return workspace_.back().data.get();
}

bool Frame::give_back_workspace(const void* data) {
  const auto taken = std::ranges::find_if(
      workspace_, [&](const Block& block) { return block.data.get() == data; });
  if (taken == workspace_.end()) return false;
  std::vector<Block>& spare = spare_blocks();
  spare.insert(spare.begin(), std::move(*taken));
  workspace_.erase(taken);
  std::uint64_t bytes = 0;
  for (const Block& block : spare) bytes += block.bytes;
  for (; spare.size() > kMostSpareBlocks || bytes > kMostSpareBytes; spare.pop_back())
    bytes -= spare.back().bytes;
  return true;
}

}  // namespace kiln::tvm

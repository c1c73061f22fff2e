#include "core/tensor/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>

#include "core/builtin/builtin_kernels.hpp"
#include "core/executor/mark_state.hpp"
#include "core/executor/staging_buffer.hpp"
#include "core/profiler/profile_range.hpp"
#include "core/tensor/storage.hpp"

namespace kiln::detail {
namespace {

// Pieces bound what a transfer holds beside the tensor, and the limit what uploads hold together.
constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;
constexpr std::uint64_t kMaxQueuedStagingBytes = 8 * kPieceBytes;
constexpr std::size_t kPiecesInFlight = 3;

using VisitPiece = std::function<void(const Tensor& piece, std::size_t host_offset)>;

// Cuts a tensor into consecutive parts of its row-major order. The cuts depend only on the shape
// and element size.
void for_each_piece(const Tensor& tensor, const VisitPiece& visit, std::size_t offset = 0) {
  const std::size_t bytes = tensor.size_bytes();
  if (bytes <= kPieceBytes || tensor.rank() == 0) {
    if (bytes > 0) visit(tensor, offset);
    return;
  }
  const std::int64_t rows = tensor.shape()[0];
  const std::size_t row_bytes = bytes / static_cast<std::size_t>(rows);
  const auto step = static_cast<std::int64_t>(kPieceBytes / row_bytes);
  for (std::int64_t row = 0; row < rows; row += std::max<std::int64_t>(step, 1)) {
    const std::size_t row_offset = offset + (static_cast<std::size_t>(row) * row_bytes);
    if (step == 0) {
      for_each_piece(tensor.select(0, row), visit, row_offset);
    } else {
      visit(tensor.slice(0, row, std::min(row + step, rows)), row_offset);
    }
  }
}

void submit(ExecutorState& executor, const Command& command, std::string_view name,
            std::uint64_t bytes) {
  const ProfileRange range(executor.queue(), ProfileEventKind::copy, name);
  const Queue::Guard guard(executor.queue());
  executor.results().take_ticket();
  executor.queue().submit(command, {ProfileEventKind::copy, name, bytes});
}

// A profile needs commands to time, so it turns the direct way off.
std::byte* direct_pointer(const Tensor& tensor) {
  return executor_of(tensor).queue().is_profiled() ? nullptr : host_pointer_of(tensor);
}

// The host's values can be the tensor's own memory, in another order.
bool shares_memory(const Tensor& tensor, const std::byte* values) {
  const std::byte* host = host_pointer_of(tensor);
  if (host == nullptr) return false;
  const std::uint64_t first = address_of(tensor) +
                              std::uint64_t{reinterpret_cast<std::uintptr_t>(values)} -
                              reinterpret_cast<std::uintptr_t>(host);
  return interval_of(tensor).overlaps({first, first + tensor.size_bytes()});
}

// Queued work may use the tensor, or one that had its memory before.
bool try_write_directly(const Tensor& to, const std::byte* from) {
  std::byte* host = direct_pointer(to);
  if (host == nullptr) return false;
  ExecutorState& executor = executor_of(to);
  {
    const Queue::Guard guard(executor.queue());
    if (!executor.queue().is_idle()) return false;
    executor.results().take_ticket();
  }
  Walk(to.shape(), to.strides(), row_major_strides(to.shape()), to.dtype().size).copy(host, from);
  return true;
}

void limit_queued_staging(Queue& queue) {
  {
    const Queue::Guard guard(queue);
    if (queue.retired_staging_bytes() < kMaxQueuedStagingBytes) return;
  }
  queue.finish();
}

void write_piece(const Tensor& to, const std::byte* from) {
  ExecutorState& executor = executor_of(to);
  limit_queued_staging(executor.queue());
  const std::size_t bytes = to.size_bytes();
  const StagingBuffer staging(executor.queue(), bytes);
  std::memcpy(staging.data(), from, bytes);
  const Tensor packed = to.is_contiguous() ? to : allocate(executor, to.shape(), to.dtype());
  submit(executor, CopyCommand{location_of(packed), staging.location(), bytes}, "upload", bytes);
  if (!to.is_contiguous()) executor.builtins().copy(to, packed, /*transfer=*/true);
}

void queue_read(Location to, const Tensor& from) {
  ExecutorState& executor = executor_of(from);
  Tensor packed = from;
  if (!from.is_contiguous()) {
    packed = allocate(executor, from.shape(), from.dtype());
    executor.builtins().copy(packed, from, /*transfer=*/true);
  }
  const std::size_t bytes = from.size_bytes();
  submit(executor, CopyCommand{to, location_of(packed), bytes}, "download", bytes);
}

// The device copies the next pieces while the host takes one. The first is a wait, which throws
// for a failure before anything is written.
void read_in_pieces(std::byte* to, const Tensor& from) {
  struct Piece {
    std::span<std::byte> to;
    StagingBuffer staging;
    MarkId mark{};
  };
  ExecutorState& executor = executor_of(from);
  Queue& queue = executor.queue();
  std::deque<std::unique_ptr<Piece>> pieces;
  const auto take_oldest = [&] {
    Piece& piece = *pieces.front();
    queue.wait(piece.mark);
    piece.staging.set_unused();
    std::memcpy(piece.to.data(), piece.staging.data(), piece.to.size());
    pieces.pop_front();
  };
  for_each_piece(from, [&](const Tensor& part, std::size_t offset) {
    if (pieces.size() == kPiecesInFlight) take_oldest();
    Piece& piece = *pieces.emplace_back(
        new Piece{{to + offset, part.size_bytes()}, {queue, part.size_bytes()}});
    queue_read(piece.staging.location(), part);
    if (offset == 0) return executor.wait();
    const Queue::Guard guard(queue);
    piece.mark = queue.device()->mark();
    if (Profiler* profiler = queue.profiler()) profiler->note_mark(piece.mark);
  });
  while (!pieces.empty()) take_oldest();
}

}  // namespace

void write_zeros(const Tensor& to) {
  const std::size_t bytes = to.size_bytes();
  if (bytes > 0) submit(executor_of(to), ZeroCommand{location_of(to), bytes}, "zeros", bytes);
}

void write_from_host(const Tensor& to, const std::byte* from) {
  if (to.size() == 0) return;
  std::vector<std::byte> apart;
  if (shares_memory(to, from)) {
    apart.assign(from, from + to.size_bytes());
    from = apart.data();
  }
  if (try_write_directly(to, from)) return;
  for_each_piece(to, [&](const Tensor& piece, std::size_t at) { write_piece(piece, from + at); });
}

void read_to_host(std::byte* to, const Tensor& from) {
  ExecutorState& executor = executor_of(from);
  executor.refuse_in_recording("wait for a tensor's elements");
  const std::size_t total = from.size_bytes();
  if (total > 0 && shares_memory(from, to)) {
    std::vector<std::byte> apart(total);
    read_to_host(apart.data(), from);
    std::memcpy(to, apart.data(), total);
    return;
  }
  const std::byte* host = direct_pointer(from);
  if (host != nullptr || total == 0) {
    executor.wait();
    if (total == 0) return;
    const Shape& shape = from.shape();
    Walk(shape, row_major_strides(shape), from.strides(), from.dtype().size).copy(to, host);
    return;
  }
  read_in_pieces(to, from);
}

Mark read_to_host_async(std::byte* to, const Tensor& from) {
  ExecutorState& executor = executor_of(from);
  executor.refuse_in_recording("read a tensor's elements");
  auto download = std::make_unique<Download>(executor.queue(), std::span(to, from.size_bytes()));
  const Location start = download->staging->location();
  const auto read_piece = [&](const Tensor& piece, std::size_t offset) {
    queue_read({start.slab, start.offset + offset}, piece);
  };
  if (from.is_contiguous() && from.size() > 0) {
    read_piece(from, 0);
  } else {
    for_each_piece(from, read_piece);
  }
  return Access::make<Mark>(std::make_shared<MarkState>(executor, std::move(download)));
}

void copy_across_executors(const Tensor& to, const Tensor& from) {
  ExecutorState& executor = executor_of(to);
  executor.refuse_in_recording("copy from another executor's tensor");
  std::vector<std::byte> host;
  // The last step is a launch, so that like any copy between tensors it spares a failure's
  // evidence.
  const auto copy_piece = [&](const Tensor& target, const Tensor& source) {
    host.resize(source.size_bytes());
    read_to_host(host.data(), source);
    const Tensor packed = allocate(executor, source.shape(), source.dtype());
    write_from_host(packed, host.data());
    executor.builtins().copy(target, packed);
  };
  if (to.size() == 0) return;
  // Two executors can share memory by wrapping it; then all is read before any is written.
  if (interval_of(to).overlaps(interval_of(from))) {
    copy_piece(to, from);
    return;
  }
  std::vector<Tensor> targets;
  for_each_piece(to, [&](const Tensor& piece, std::size_t /*at*/) { targets.push_back(piece); });
  auto target = targets.begin();
  for_each_piece(from,
                 [&](const Tensor& piece, std::size_t /*at*/) { copy_piece(*target++, piece); });
}

}  // namespace kiln::detail

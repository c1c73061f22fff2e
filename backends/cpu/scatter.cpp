#include "backends/cpu/scatter.hpp"

#include <algorithm>

#include "backends/cpu/task.hpp"
#include "platform/float_environment.hpp"

namespace kiln::cpu {
namespace {

// Clearing and merging this much of a copy takes about as long as an atomic update takes over a
// plain one.
constexpr double kBytesPerUpdate = 32;
// Updates in loops or branches cannot be counted, so a copy is also made if it would take about a
// tenth of the time that the thread takes with atomics.
constexpr double kBytesPerNanosecond = 1;

// The part of a view that stays in the first cache while each copy is merged into it.
constexpr std::size_t kMergedLines = 256;

struct Reach {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// Empty for a view with no elements.
Reach reach_of(const device_abi::AccumulatedView& view, const void* arguments) {
  const auto* words = static_cast<const std::uint64_t*>(arguments) + (view.offset / 8);
  Reach reach{words[0], words[0] + view.element_bytes};
  for (int axis = 0; axis < view.rank; ++axis) {
    const std::uint64_t extent = words[1 + axis];
    const std::uint64_t stride = words[1 + view.rank + axis];
    if (extent == 0) return {};
    (static_cast<std::int64_t>(stride) < 0 ? reach.begin : reach.end) += (extent - 1) * stride;
  }
  return reach;
}

}  // namespace

// Processors fetch the next line too, so one is left between two threads' copies.
std::size_t Scatter::CopiedView::copy_bytes() const { return (lines + 1) * kLineBytes; }

Scatter::Scatter(int threads, std::uint64_t budget_bytes)
    : budget_bytes_(budget_bytes / kPageBytes * kPageBytes),
      entered_(static_cast<std::size_t>(threads)) {}

void Scatter::begin_alone(const Task& task) {
  mode_ = device_abi::kAlone | (device_abi::kAlone - 1);
  view_count_ = task.entry != nullptr ? task.entry->code.accumulated_view_count : 0;
  copied_count_ = 0;
}

void Scatter::begin_shared(const Task& task, int busy, double nanoseconds) {
  begin_alone(task);
  mode_ = 0;
  choose_views(task, busy, nanoseconds);
  if (copied_count_ == 0) return;
  if (!hold(share_budget())) copied_count_ = 0;
  std::ranges::fill(entered_, 0);
}

void Scatter::choose_views(const Task& task, int busy, double nanoseconds) {
  const auto items = static_cast<double>(task.items());
  for (std::uint32_t position = 0; position < view_count_; ++position) {
    const device_abi::AccumulatedView& view = task.entry->code.accumulated_views[position];
    const double worthwhile_bytes =
        std::max({items * view.certain_updates * kBytesPerUpdate, nanoseconds * kBytesPerNanosecond,
                  items * task.entry->shared_item_nanoseconds * kBytesPerNanosecond}) /
        busy;
    const Accumulator accumulator = accumulator_for(view);
    const auto [begin, end] = reach_of(view, task.source);
    if (accumulator.clear == nullptr || begin == end ||
        static_cast<double>(end - begin) > worthwhile_bytes) {
      continue;
    }
    const std::uint64_t first_line = begin / kLineBytes;
    copied_[copied_count_++] = {
        .position = position,
        .accumulator = accumulator,
        .original = reinterpret_cast<std::byte*>(first_line * kLineBytes),
        .lines = static_cast<std::size_t>(((end - 1) / kLineBytes) + 1 - first_line)};
  }
}

// The smallest views come first: threads collide most there. Returns the bytes that are needed.
std::uint64_t Scatter::share_budget() {
  const std::size_t threads = entered_.size();
  std::ranges::sort(copied(), {}, &CopiedView::lines);
  std::uint64_t bytes = 0;
  for (CopiedView& view : copied()) {
    const std::uint64_t affordable = (budget_bytes_ - bytes) / view.copy_bytes();
    // Thread 0 can have the original to itself only if no other thread needs it.
    view.first_thread = affordable >= threads - 1 ? 1 : 0;
    view.copies = std::min<std::uint64_t>(affordable, threads - view.first_thread);
    view.offset = bytes;
    bytes += view.copies * view.copy_bytes();
  }
  while (copied_count_ != 0 && copied().back().copies == 0) --copied_count_;
  return bytes;
}

bool Scatter::hold(std::uint64_t bytes) {
  if (bytes <= held_bytes()) return true;
  const std::uint64_t roomy = std::min(2 * release(), budget_bytes_);
  memory_ = map_pages(std::max(bytes, roomy));
  if (!memory_) return false;
  held_bytes_.store(memory_.get_deleter().bytes, std::memory_order_relaxed);
  return true;
}

std::uint64_t Scatter::release() {
  memory_.reset();
  return held_bytes_.exchange(0, std::memory_order_relaxed);
}

// Null if the thread has none.
std::byte* Scatter::copy_of(const CopiedView& view, std::size_t thread) const {
  if (thread < view.first_thread || thread >= view.first_thread + view.copies) return nullptr;
  return memory_.get() + view.offset + ((thread - view.first_thread) * view.copy_bytes());
}

device_abi::CpuMode Scatter::enter(std::size_t thread, std::int64_t* shifts) {
  std::fill_n(shifts, view_count_, 0);
  if (copied_count_ == 0) return mode_;
  const bool is_new = entered_[thread] == 0;
  if (is_new) entered_[thread] = 1;
  device_abi::CpuMode mode = mode_;
  for (const CopiedView& view : copied()) {
    if (thread < view.first_thread + view.copies) mode |= device_abi::CpuMode{1} << view.position;
    std::byte* copy = copy_of(view, thread);
    if (copy == nullptr) continue;
    if (is_new) view.accumulator.clear(copy, view.lines);
    shifts[view.position] = static_cast<std::int64_t>(
        reinterpret_cast<std::uintptr_t>(copy) - reinterpret_cast<std::uintptr_t>(view.original));
  }
  return mode;
}

std::optional<Task> Scatter::merge_task() {
  if (copied_count_ == 0) return std::nullopt;
  Task task{.kind = Task::Kind::merge, .last = 0, .target = this};
  std::int64_t most_copies = 0;
  for (const CopiedView& view : copied()) {
    task.last += static_cast<std::int64_t>(view.lines);
    const auto holders = std::span(entered_).subspan(view.first_thread, view.copies);
    most_copies = std::max<std::int64_t>(most_copies, std::ranges::count(holders, 1));
  }
  if (most_copies == 0) return std::nullopt;
  task.item_bytes = static_cast<std::uint32_t>((most_copies + 1) * kLineBytes);
  return task;
}

void Scatter::merge(std::int64_t first, std::int64_t last) const {
  const platform::DefaultFloatEnvironment environment;
  for (const CopiedView& view : copied()) {
    const auto lines = static_cast<std::int64_t>(view.lines);
    const auto begin = static_cast<std::size_t>(std::clamp<std::int64_t>(first, 0, lines));
    const auto end = static_cast<std::size_t>(std::clamp<std::int64_t>(last, 0, lines));
    for (std::size_t line = begin; line < end; line += kMergedLines) {
      merge_lines(view, line, std::min(kMergedLines, end - line));
    }
    first -= lines;
    last -= lines;
  }
}

void Scatter::merge_lines(const CopiedView& view, std::size_t first, std::size_t count) const {
  for (std::size_t thread = view.first_thread; thread < view.first_thread + view.copies; ++thread) {
    if (entered_[thread] == 0) continue;
    view.accumulator.merge(view.original + (first * kLineBytes),
                           copy_of(view, thread) + (first * kLineBytes), count);
  }
}

}  // namespace kiln::cpu

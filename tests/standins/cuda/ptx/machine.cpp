#include "tests/standins/cuda/ptx/machine.hpp"

#include <algorithm>
#include <cfenv>

namespace standin::ptx {
namespace {

/// Blocks whose threads are interleaved with each other's.
constexpr std::size_t kResidentBlocks = 2;
constexpr unsigned kLongestTurn = 16;

std::uint64_t product(const Dimensions& sizes) {
  return std::uint64_t{sizes[0]} * sizes[1] * sizes[2];
}

void set_position(std::uint64_t* slots, std::uint64_t index, const Dimensions& sizes) {
  slots[0] = index % sizes[0];
  slots[1] = index / sizes[0] % sizes[1];
  slots[2] = index / sizes[0] / sizes[1];
}

/// A GPU does not share the rounding mode or the flags of the thread that waits for it.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

void start(Launch& launch, Block& block, std::uint64_t block_index) {
  const Kernel& kernel = launch.kernel;
  const std::size_t count = product(launch.block);
  const std::size_t slots = kernel.registers.size();
  block.threads.resize(count);
  block.warps.assign((count + kWarpSize - 1) / kWarpSize, {});
  block.registers.resize(std::max(block.registers.size(), count * slots));
  block.local.assign(count * kernel.local_bytes, std::byte{kPoison});
  block.shared.assign(kernel.shared_bytes, std::byte{kPoison});
  block.at_barrier = block.barrier_votes = 0;
  for (unsigned index = 0; index < count; ++index) {
    std::uint64_t* registers = &block.registers[index * slots];
    std::ranges::copy(kernel.registers, registers);
    std::ranges::copy(launch.block, registers + ntid);
    std::ranges::copy(launch.grid, registers + nctaid);
    set_position(registers + tid, index, launch.block);
    set_position(registers + ctaid, block_index, launch.grid);
    registers[laneid] = index % kWarpSize;
    block.warps[index / kWarpSize].present |= 1U << (index % kWarpSize);
    const auto local =
        std::span(block.local).subspan(index * kernel.local_bytes, kernel.local_bytes);
    block.threads[index] = {registers, kernel.code.data(), &launch, &block, local, index};
    launch.runnable.push_back(&block.threads[index]);
  }
}

void take_turn(Thread& thread) {
  const std::uint64_t* registers = thread.registers;
  for (const Instruction* at = thread.next; at != nullptr;) {
    at = ((registers[at->guard] & 1) != 0) == at->guard_value ? at->run(thread, *at) : at + 1;
  }
}

void finish(Launch& launch, std::span<const Block> blocks) {
  auto& runnable = launch.runnable;
  while (!runnable.empty()) {
    const std::uint64_t random = launch.order.next();
    std::swap(runnable[(random >> 32) * runnable.size() >> 32], runnable.back());
    Thread& thread = *runnable.back();
    runnable.pop_back();
    thread.accesses_left = 1 + random % kLongestTurn;
    take_turn(thread);
  }
  for (const Block& block : blocks) {
    for (const Thread& thread : block.threads) {
      if (thread.state == Thread::State::finished) continue;
      thread.fault(*thread.next, Status::launch_failed,
                   "it waits at a barrier, shuffle or vote that other threads never reach");
    }
  }
}

}  // namespace

void run(Launch& launch) {
  // Kept between launches, which the runtime's lock keeps apart.
  static auto& blocks = *new std::array<Block, kResidentBlocks>;
  const DefaultFloatEnvironment environment;
  std::size_t resident = 0;
  launch.order.scatter(product(launch.grid), [&](std::uint64_t index) {
    start(launch, blocks[resident], index);
    if (++resident < blocks.size()) return;
    finish(launch, blocks);
    resident = 0;
  });
  finish(launch, std::span(blocks).first(resident));
}

void Thread::fault(const Instruction& at, Status status, const std::string& what) const {
  violate(status, "kernel {}, PTX line {}, block ({}, {}, {}), thread ({}, {}, {}): {}",
          launch->kernel.name, at.line, registers[ctaid], registers[ctaid + 1],
          registers[ctaid + 2], registers[tid], registers[tid + 1], registers[tid + 2], what);
}

}  // namespace standin::ptx

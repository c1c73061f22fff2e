#include "tests/standins/hip/dispatch.hpp"

#include <algorithm>
#include <cfenv>
#include <list>
#include <memory>
#include <optional>

#include "tests/standins/common/status.hpp"
#include "tests/standins/hip/fiber.hpp"
#include "tests/standins/hip/hooks.hpp"
#include "tests/standins/hip/segments.hpp"

namespace standin::hip {
namespace {

constexpr std::size_t kResidentBlocks = 2;
// One in this many atomics and stores lets other threads run first. At every one, a contended
// compare-and-swap would almost never win.
constexpr std::uint64_t kYieldOdds = 4;

using Id = std::array<std::uint32_t, 3>;

Id unflatten(std::uint64_t index, const Id& sizes) {
  return {static_cast<std::uint32_t>(index % sizes[0]),
          static_cast<std::uint32_t>(index / sizes[0] % sizes[1]),
          static_cast<std::uint32_t>(index / sizes[0] / sizes[1])};
}

std::uint64_t product(const Id& sizes) { return std::uint64_t{sizes[0]} * sizes[1] * sizes[2]; }

std::string describe(const Id& id) { return fmt::format("({}, {}, {})", id[0], id[1], id[2]); }

bool holds(std::span<const std::byte> range, std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t offset = address - reinterpret_cast<std::uint64_t>(range.data());
  return offset < range.size() && bytes <= range.size() - offset;
}

void run_threads();

/// What a thread needs only between its start and its end, so that few serve a whole grid.
struct Worker {
  Fiber fiber{run_threads};
  Segment scratch;
};

struct Block;

struct Thread {
  Block* block = nullptr;
  unsigned index = 0;
  Id id{};
  std::unique_ptr<Worker> worker;
};

/// Threads that must all arrive before any goes on.
struct Meeting {
  unsigned expected = 0;
  std::uint32_t site = 0;
  std::vector<Thread*> waiting;
};

struct Wave {
  Meeting meeting;
  std::array<std::uint64_t, 64> offered{};
  std::array<std::uint64_t, 64> agreed{};  ///< What was offered at the last full meeting.
};

struct Block {
  Id id{};
  Segment lds;
  std::vector<Thread> threads;
  std::vector<Wave> waves;
  Meeting barrier;
  std::size_t unfinished = 0;
};

class Grid {
 public:
  Grid(const KernelInfo& info, const HostKernel& kernel, const Launch& launch, const Memory& memory,
       Order order)
      : info_(info), kernel_(kernel), launch_(launch), memory_(memory), order_(order) {
    write_arguments(arguments_, info, launch);
    write_dispatch_packet(packet_, launch);
  }

  void run() {
    order_.scatter(product(launch_.grid), [&](std::uint64_t index) {
      while (resident_.size() == kResidentBlocks) step();
      admit(index);
    });
    while (!resident_.empty()) step();
  }

  // The rest is called on the running thread's fiber.

  void run_thread() {
    kernel_.entry()(arguments_.bytes().data());
    finished_ = true;
    suspend();
  }

  std::uint64_t query(Query what) const {
    const auto axis = static_cast<unsigned>(what) % 3;
    if (what <= Query::thread_z) return running_->id[axis];
    if (what <= Query::block_z) return running_->block->id[axis];
    if (what == Query::lane) return running_->index % info_.wave_width;
    if (what == Query::arguments) return arguments_.address();
    if (what == Query::dispatch_packet) return packet_.address();
    return (what == Query::lds ? running_->block->lds : running_->worker->scratch).address();
  }

  bool is_in(Space space, std::uint64_t address, std::uint64_t bytes) const {
    const Segment& segment = space == Space::lds ? running_->block->lds : running_->worker->scratch;
    return holds(segment.bytes(), address, bytes);
  }

  void* translate(std::uint64_t address, std::uint64_t bytes, std::uint32_t alignment, Space space,
                  Access access) {
    if (bytes == 0) return nullptr;
    void* place = locate(address, bytes, space, access);
    if ((address & (alignment - 1)) != 0) {
      fault(Status::misaligned_address,
            fmt::format("{:#x} lacks the promised alignment of {}", address, alignment));
    }
    if (access != Access::read && space != Space::scratch && order_.next() % kYieldOdds == 0) {
      ready_.push_back(running_);
      suspend();
    }
    return place;
  }

  /// What each lane of the wave offered.
  std::span<const std::uint64_t> exchange(std::uint32_t site, std::uint64_t value) {
    Wave& wave = running_->block->waves[running_->index / info_.wave_width];
    wave.offered[query(Query::lane)] = value;
    if (wave.meeting.waiting.size() + 1 == wave.meeting.expected) wave.agreed = wave.offered;
    meet(wave.meeting, site);
    return std::span(wave.agreed).first(wave.meeting.expected);
  }

  std::uint64_t read_lane(std::uint32_t site, std::uint64_t value, std::uint32_t lane) {
    const std::span<const std::uint64_t> values = exchange(site, value);
    lane %= info_.wave_width;  // The hardware ignores the higher bits.
    if (lane >= values.size()) {
      fault(Status::launch_failed, fmt::format("it reads lane {}, which has no thread", lane));
    }
    return values[lane];
  }

  void barrier(std::uint32_t site) { meet(running_->block->barrier, site); }

  /// Never returns, as the launch ends without resuming the thread.
  void fault(Status status, const std::string& what) {
    failure_ = {status, fmt::format("{}, thread {} of block {}: {}", info_.name,
                                    describe(running_->id), describe(running_->block->id), what)};
    suspend();
  }

 private:
  static std::vector<std::unique_ptr<Worker>>& idle_workers() {
    static auto* const workers = new std::vector<std::unique_ptr<Worker>>;
    return *workers;
  }

  void admit(std::uint64_t index) {
    if (retired_.empty()) retired_.emplace_back();
    resident_.splice(resident_.end(), retired_, retired_.begin());
    Block& block = resident_.back();
    block.id = unflatten(index, launch_.grid);
    block.lds.reset(kernel_.lds_bytes());
    const auto count = static_cast<unsigned>(product(launch_.block));
    if (block.threads.empty()) {
      for (unsigned i = 0; i < count; ++i) {
        block.threads.push_back({&block, i, unflatten(i, launch_.block)});
      }
      for (unsigned first = 0; first < count; first += info_.wave_width) {
        block.waves.push_back({.meeting = {.expected = std::min(info_.wave_width, count - first)}});
      }
      block.barrier.expected = count;
    }
    block.unfinished = count;
    for (Thread& thread : block.threads) ready_.push_back(&thread);
  }

  // Runs one thread until it ends or stops.
  void step() {
    if (ready_.empty()) report_stuck(resident_.front());
    std::swap(ready_[order_.below(ready_.size())], ready_.back());
    running_ = ready_.back();
    ready_.pop_back();
    std::vector<std::unique_ptr<Worker>>& idle = idle_workers();
    if (running_->worker == nullptr) {
      if (idle.empty()) idle.push_back(std::make_unique<Worker>());
      running_->worker = std::move(idle.back());
      idle.pop_back();
      running_->worker->scratch.reset(kernel_.scratch_bytes());
    }
    finished_ = false;
    running_->worker->fiber.resume();
    if (failure_) throw Failure(*failure_);
    if (!finished_) return;

    idle.push_back(std::move(running_->worker));
    if (--running_->block->unfinished > 0) return;
    const auto is_done = [](const Block& block) { return block.unfinished == 0; };
    retired_.splice(retired_.end(), resident_, std::ranges::find_if(resident_, is_done));
  }

  [[noreturn]] void report_stuck(const Block& block) const {
    for (const Wave& wave : block.waves) {
      if (wave.meeting.waiting.empty()) continue;
      violate(Status::launch_failed, "{}, block {}: only {} of {} lanes reach a wave operation",
              info_.name, describe(block.id), wave.meeting.waiting.size(), wave.meeting.expected);
    }
    violate(Status::launch_failed, "{}, block {}: only {} of {} threads reach a barrier",
            info_.name, describe(block.id), block.barrier.waiting.size(), block.barrier.expected);
  }

  void suspend() { running_->worker->fiber.suspend(); }

  void meet(Meeting& meeting, std::uint32_t site) {
    if (!meeting.waiting.empty() && meeting.site != site) {
      fault(Status::launch_failed, "others wait at a different barrier or wave operation");
    }
    meeting.site = site;
    meeting.waiting.push_back(running_);
    if (meeting.waiting.size() == meeting.expected) {
      ready_.insert(ready_.end(), meeting.waiting.begin(), meeting.waiting.end());
      meeting.waiting.clear();
    }
    suspend();
  }

  bool is_constant(std::uint64_t address, std::uint64_t bytes) const {
    const auto holds_it = [&](std::span<const std::byte> range) {
      return holds(range, address, bytes);
    };
    return holds_it(arguments_.bytes()) || holds_it(packet_.bytes()) ||
           std::ranges::any_of(kernel_.constants(), holds_it);
  }

  // LDS, scratch and constants lie at their host addresses.
  void* locate(std::uint64_t address, std::uint64_t bytes, Space space, Access access) {
    void* const same = reinterpret_cast<void*>(address);
    const bool flat = space == Space::flat;
    const bool writes = access != Access::read && access != Access::atomic_read;
    if (flat || space == Space::scratch) {
      if (is_in(Space::scratch, address, bytes)) return same;
      if (!flat) fault(Status::illegal_address, "an access is outside the thread's scratch memory");
    }
    if (flat || space == Space::lds) {
      if (is_in(Space::lds, address, bytes)) return same;
      if (!flat) fault(Status::illegal_address, "an access is outside the block's LDS");
    }
    if (std::byte* data = memory_.try_translate(launch_.device, address, bytes)) {
      if (writes && space == Space::constant) {
        fault(Status::illegal_address, "it writes to constant memory");
      }
      if (access == Access::coarse_atomic_write && !Memory::is_device_address(address)) {
        fault(Status::illegal_address, "an atomic meant for device memory reaches host memory");
      }
      return data;
    }
    if (!is_constant(address, bytes)) {
      fault(Status::illegal_address, fmt::format("a global {} fails: {}", writes ? "write" : "read",
                                                 memory_.explain(launch_.device, address, bytes)));
    }
    if (writes) fault(Status::illegal_address, "it writes to constant memory");
    return same;
  }

  const KernelInfo& info_;
  const HostKernel& kernel_;
  const Launch& launch_;
  const Memory& memory_;
  Order order_;
  Segment arguments_;
  Segment packet_;
  std::list<Block> resident_;
  std::list<Block> retired_;
  std::vector<Thread*> ready_;
  Thread* running_ = nullptr;
  bool finished_ = false;
  std::optional<Failure> failure_;
};

Grid* active = nullptr;

void run_threads() {
  for (;;) active->run_thread();
}

/// A GPU does not share the rounding and denormal modes of the thread that waits for it.
class DefaultFloatModes {
 public:
  DefaultFloatModes() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatModes() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

void dispatch(const KernelInfo& info, const HostKernel& kernel, const Launch& launch,
              const Memory& memory, Order order) {
  const DefaultFloatModes modes;
  const auto grid = std::make_unique<Grid>(info, kernel, launch, memory, order);
  active = grid.get();
  grid->run();
}

std::uint64_t hooks::query(Query what) { return active->query(what); }

bool hooks::is_in(Space space, std::uint64_t address) { return active->is_in(space, address, 1); }

void* hooks::translate(std::uint64_t address, std::uint64_t bytes, std::uint32_t alignment,
                       Space space, Access access) {
  return active->translate(address, bytes, alignment, space, access);
}

std::uint64_t hooks::read_lane(std::uint32_t site, std::uint64_t value, std::uint32_t lane) {
  return active->read_lane(site, value, lane);
}

std::uint64_t hooks::ballot(std::uint32_t site, std::uint64_t vote) {
  const std::span<const std::uint64_t> votes = active->exchange(site, vote);
  std::uint64_t mask = 0;
  for (std::size_t lane = 0; lane < votes.size(); ++lane) mask |= votes[lane] << lane;
  return mask;
}

void hooks::barrier(std::uint32_t site) { active->barrier(site); }

void hooks::trap() { active->fault(Status::launch_failed, "it traps"); }

void hooks::unreachable() { active->fault(Status::launch_failed, "it reaches unreachable code"); }

}  // namespace standin::hip

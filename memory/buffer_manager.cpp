#include "memory/buffer_manager.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "memory/tlsf.hpp"
#include "platform/fail.hpp"

namespace kiln {
namespace {

constexpr std::uint64_t kUnit = BufferManager::kAlignment;
constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;
constexpr std::uint64_t kFirstSlabBytes = 2 * kMiB;
constexpr std::uint64_t kLargestSharedSlabBytes = 64 * kMiB;
constexpr std::uint64_t kHugeBytes = 16 * kMiB;
// Larger than any device, and small enough that sums of sizes cannot overflow.
constexpr std::uint64_t kImpossibleBytes = std::uint64_t{1} << 62;

// Arrays that a kernel walks together would evict each other if they all began at the same place
// in a page, so each large block starts at the next of these places.
constexpr std::uint64_t kStaggeredBytes = std::uint64_t{64} * 1024;
constexpr std::uint64_t kStaggerPeriod = 4096;
constexpr std::uint64_t kStaggerStep = 5 * kUnit;

// Huge blocks have slabs apart, so that a small tensor never keeps gigabytes from being trimmed.
enum Pool : std::uint8_t { shared, huge };

std::uint64_t round_up(std::uint64_t bytes) {
  return std::max(kUnit, (bytes + kUnit - 1) / kUnit * kUnit);
}

std::string describe(std::uint64_t bytes) {
  if (bytes < kMiB) return fmt::format("{} bytes", bytes);
  const double mib = static_cast<double>(bytes) / kMiB;
  return mib < 1024 ? fmt::format("{} bytes ({:.1f} MiB)", bytes, mib)
                    : fmt::format("{} bytes ({:.1f} GiB)", bytes, mib / 1024);
}

}  // namespace

class BufferManager::State {
 public:
  State(Device& device, MemoryKind kind, const MemoryOptions& options)
      : device_(device), kind_(kind), options_(options) {
    if (!is_arena()) return;
    if (options.limit_bytes != 0 && options.arena_bytes > options.limit_bytes) {
      fail(ErrorCode::invalid_argument, "an arena of {} is larger than the memory limit of {}",
           describe(options.arena_bytes), describe(options.limit_bytes));
    }
    if (options.arena_bytes >= kImpossibleBytes ||
        !add_slab(shared, round_up(options.arena_bytes))) {
      fail(ErrorCode::out_of_memory, "device '{}', which has {}, cannot reserve an arena of {}{}",
           device.info().id, describe(device.info().memory_bytes), describe(options.arena_bytes),
           other_limit());
    }
  }

  ~State() {
    for (const HeldSlab& held : slabs_) {
      if (held.bytes != 0) device_.release(held.slab.id);
    }
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  Buffer allocate(std::uint64_t bytes) {
    if (bytes >= kImpossibleBytes) refuse(bytes);
    const std::uint64_t size = round_up(bytes);
    const Pool pool = size >= kHugeBytes && !is_arena() ? huge : shared;
    if (const auto buffer = take(pool, bytes)) return *buffer;
    if (is_arena()) refuse(bytes);

    // Idle huge slabs are all too small for this, so the new one takes their place.
    if (pool == huge) release_idle(huge);
    const bool grew = grow(pool, size) || (trim() != 0 && grow(pool, size));
    const Pool other = pool == huge ? shared : huge;
    if (const auto buffer = take(grew ? pool : other, bytes)) return *buffer;
    refuse(bytes);
  }

  void free(const Buffer& buffer) noexcept {
    pools_[buffer.block % 2].give_back(buffer.block / 2);
    stats_.used_bytes -= round_up(buffer.size);
    --stats_.allocations;
  }

  std::uint64_t trim() { return release_idle(shared) + release_idle(huge); }

  MemoryStats stats() const {
    MemoryStats stats = stats_;
    stats.largest_free_bytes = std::max(pools_[shared].largest_free(), pools_[huge].largest_free());
    return stats;
  }

 private:
  struct HeldSlab {
    Slab slab;
    std::uint64_t bytes = 0;  // 0 for a vacant entry.
    Pool pool = shared;
    Tlsf::Handle first_block = 0;
  };

  bool is_arena() const { return options_.arena_bytes != 0; }

  std::uint64_t release_idle(Pool pool) {
    if (is_arena()) return 0;
    std::uint64_t released = 0;
    for (HeldSlab& held : slabs_) {
      if (held.bytes == 0 || held.pool != pool || !pools_[pool].is_wholly_free(held.first_block)) {
        continue;
      }
      if (released == 0) device_.wait(device_.mark(), std::nullopt);
      pools_[pool].remove_region(held.first_block);
      device_.release(held.slab.id);
      released += held.bytes;
      stats_.reserved_bytes -= held.bytes;
      --stats_.slabs;
      held = {};
    }
    return released;
  }

  // Staggering wastes a little, and whoever sets a budget expects every byte of it to be usable.
  bool staggers(std::uint64_t size) const {
    return size >= kStaggeredBytes && !is_arena() && options_.limit_bytes == 0;
  }

  std::optional<Buffer> take(Pool pool, std::uint64_t bytes) {
    const std::uint64_t size = round_up(bytes);
    const std::optional<Tlsf::Handle> block = pools_[pool].find(size);
    if (!block) return std::nullopt;
    const Tlsf::Extent extent = pools_[pool].extent(*block);
    const Slab& slab = slabs_[extent.region].slab;

    std::uint64_t padding = 0;
    if (staggers(size)) {
      next_stagger_ += kStaggerStep;
      padding = std::min((next_stagger_ - slab.address - extent.offset) % kStaggerPeriod,
                         extent.size - size);
    }
    pools_[pool].take(*block, padding + size);

    stats_.used_bytes += size;
    stats_.peak_used_bytes = std::max(stats_.peak_used_bytes, stats_.used_bytes);
    ++stats_.allocations;
    const std::uint64_t offset = extent.offset + padding;
    return Buffer{.location = {slab.id, offset},
                  .address = slab.address + offset,
                  .host = slab.host != nullptr ? slab.host + offset : nullptr,
                  .size = bytes,
                  .block = (*block * 2) + pool};
  }

  // Adds a slab that holds `size`: a roomy one if the limit and the device allow, else an exact
  // one.
  bool grow(Pool pool, std::uint64_t size) {
    std::uint64_t roomy = staggers(size) ? size + kStaggerPeriod : size;
    if (pool == shared) {
      std::uint64_t held_bytes = 0;
      for (const HeldSlab& held : slabs_) held_bytes += held.pool == shared ? held.bytes : 0;
      roomy = std::max(roomy, std::clamp(held_bytes, kFirstSlabBytes, kLargestSharedSlabBytes));
    }
    if (options_.limit_bytes != 0) {
      const std::uint64_t room = options_.limit_bytes - stats_.reserved_bytes;
      if (size > room) return false;
      // A slab's unused end is lost to larger requests, so it takes only a part of what is left.
      roomy = std::clamp(room / 4 / kUnit * kUnit, size, roomy);
    }
    return add_slab(pool, roomy) || (roomy != size && add_slab(pool, size));
  }

  bool add_slab(Pool pool, std::uint64_t bytes) {
    const auto position = static_cast<std::uint32_t>(
        std::ranges::find(slabs_, std::uint64_t{0}, &HeldSlab::bytes) - slabs_.begin());
    if (position == slabs_.size()) slabs_.emplace_back();
    const std::optional<Slab> slab = device_.reserve(bytes, kind_);
    if (!slab) return false;
    try {
      slabs_[position] = {*slab, bytes, pool, pools_[pool].add_region(position, bytes)};
    } catch (...) {
      device_.release(slab->id);
      throw;
    }
    stats_.reserved_bytes += bytes;
    stats_.peak_reserved_bytes = std::max(stats_.peak_reserved_bytes, stats_.reserved_bytes);
    ++stats_.slabs;
    return true;
  }

  std::string other_limit() const {
    const std::string limit = device_.limit_met();
    return limit.empty() ? "" : "; " + limit;
  }

  [[noreturn]] void refuse(std::uint64_t bytes) const {
    std::string bound = "the device has " + describe(device_.info().memory_bytes);
    if (options_.limit_bytes != 0) bound += ", and the limit is " + describe(options_.limit_bytes);
    if (is_arena()) bound = "the arena is fixed at " + describe(options_.arena_bytes);
    bound += other_limit();
    fail(ErrorCode::out_of_memory,
         "out of {}memory on '{}': cannot allocate {}; {} in use, {} reserved, largest free piece "
         "{}; {}",
         kind_ == MemoryKind::staging ? "staging " : "", device_.info().id, describe(bytes),
         describe(stats_.used_bytes), describe(stats_.reserved_bytes),
         describe(stats().largest_free_bytes), bound);
  }

  Device& device_;
  MemoryKind kind_;
  MemoryOptions options_;
  std::array<Tlsf, 2> pools_;
  std::vector<HeldSlab> slabs_;
  MemoryStats stats_;
  std::uint64_t next_stagger_ = 0;
};

BufferManager::BufferManager(Device& device, MemoryKind kind, const MemoryOptions& options)
    : state_(std::make_unique<State>(device, kind, options)) {}

BufferManager::~BufferManager() = default;

Buffer BufferManager::allocate(std::uint64_t bytes) { return state_->allocate(bytes); }

void BufferManager::free(const Buffer& buffer) noexcept { state_->free(buffer); }

std::uint64_t BufferManager::trim() { return state_->trim(); }

MemoryStats BufferManager::stats() const { return state_->stats(); }

}  // namespace kiln

#include "core/field/field_memory.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

constexpr std::uint64_t kMiB = std::uint64_t{1} << 20U;
// Below these, clearing memory costs less than the system's bookkeeping of a mapping.
constexpr std::uint64_t kLeastLazyPoolsBytes = kMiB;
constexpr std::uint64_t kLeastLazyBytes = kMiB / 16;

// What a field's pools start with, where that is less than their worst case.
constexpr std::uint64_t kShareOfDevice = 16;
constexpr std::uint64_t kShareOfLimit = 4;
constexpr std::uint64_t kLargestBudget = 1024 * kMiB;

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

template <class Action>
bool fits_in_memory(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return false;
  }
}

std::uint64_t fair_share(Queue& queue, const MemoryOptions& limits) {
  const MemoryStats stats = queue.memory().stats();
  const std::uint64_t limit = limits.arena_bytes != 0 ? limits.arena_bytes : limits.limit_bytes;
  const std::uint64_t all = limit != 0 ? limit : queue.device()->info().memory_bytes;
  return (all - std::min(all, stats.used_bytes)) / (limit != 0 ? kShareOfLimit : kShareOfDevice);
}

}  // namespace

FieldMemory::Region::Region(Queue& queue, std::uint64_t bytes, bool lazy, bool zeroed) {
  Device& device = *queue.device();
  if (lazy && bytes >= kLeastLazyBytes) {
    const std::optional<Slab> slab = device.reserve(bytes, MemoryKind::lazy);
    if (!slab) {
      fail(ErrorCode::out_of_memory, "'{}' has no address space for {} bytes of a field",
           device.info().id, bytes);
    }
    buffer_ = {{slab->id, 0}, slab->address, slab->host, bytes};
    is_slab_ = true;
  } else {
    buffer_ = queue.memory().allocate(bytes);
    try {
      if (zeroed) device.submit(ZeroCommand{location(), bytes});
    } catch (...) {
      queue.memory().free(buffer_);
      throw;
    }
  }
  queue_ = &queue;
}

FieldMemory::Region& FieldMemory::Region::operator=(Region&& other) noexcept {
  std::swap(queue_, other.queue_);
  std::swap(buffer_, other.buffer_);
  std::swap(is_slab_, other.is_slab_);
  return *this;
}

FieldMemory::Region::~Region() {
  if (queue_ == nullptr) return;
  if (is_slab_) {
    queue_->retire(buffer_.location.slab);
  } else {
    queue_->memory().free(buffer_);
  }
}

FieldMemory::FieldMemory(Queue& queue, const FieldPlan& plan, const MemoryOptions& limits,
                         const FieldOptions& options)
    : queue_(queue),
      plan_(plan),
      // Whoever sets a limit wants all memory counted against it.
      may_be_lazy_(queue.device()->info().commits_on_touch && limits.arena_bytes == 0 &&
                   limits.limit_bytes == 0),
      levels_(plan.depth() + 1),
      header_(queue, layout_offset() + (plan.words().size() * kTableWordBytes), false, false) {
  const std::uint64_t root_bytes = plan.node_bytes(0);
  const bool lazy_root = may_be_lazy_ && root_bytes >= kLeastLazyPoolsBytes &&
                         root_bytes <= queue.device()->info().memory_bytes;
  levels_[0].nodes = Region(queue, root_bytes, lazy_root, true);
  levels_[0].entries = Region(queue, sizeof(device_abi::ListEntry), false, false);
  levels_[0].capacity = 1;

  double worst = 0;
  for (const std::uint32_t pool : plan.pools())
    worst += 1.0 * plan.most_entries(pool) * budget_per_node(pool);
  if (options.pool_bytes != 0) {
    make_pools(options.pool_bytes);
  } else if (!may_be_lazy_ || worst < kLeastLazyPoolsBytes || !try_make_lazy_pools()) {
    const std::uint64_t share = fair_share(queue, limits);
    std::uint64_t budget =
        worst <= static_cast<double>(share) ? share : std::min(share, kLargestBudget);
    // Other programs may hold much of the device's memory.
    while (budget > kMiB && !fits_in_memory([&] { make_pools(budget); })) budget /= 4;
    if (budget <= kMiB) make_pools(budget);
  }
  write_header();
}

std::uint64_t FieldMemory::bytes_per_node(std::uint32_t pool) const {
  return plan_.node_bytes(pool) + (2 * kTableWordBytes) + (2 * sizeof(device_abi::ListEntry));
}

// With the lists that launches and counts make of its masks and lengths.
std::uint64_t FieldMemory::budget_per_node(std::uint32_t pool) const {
  std::uint64_t bytes = bytes_per_node(pool);
  for (std::uint32_t list = pool + 1; list <= plan_.cell_list(); ++list) {
    const device_abi::FieldLevel& level = plan_.level(list - 1);
    if (level.home == pool && (level.kind == LevelKind::bitmasked || plan_.is_masked(list))) {
      bytes += plan_.entries_per_node(list) * sizeof(device_abi::ListEntry);
    }
  }
  return bytes;
}

// The spare nodes are for items that deactivate and activate one block again and again.
std::uint64_t FieldMemory::with_turnover(std::uint32_t pool, std::uint64_t nodes) const {
  constexpr std::uint64_t kMostSpare = 4096;
  return (2 * nodes) + std::min(kMostSpare, kMiB / plan_.node_bytes(pool));
}

std::uint64_t FieldMemory::largest_capacity(std::uint32_t pool) const {
  const DeviceInfo& device = queue_.device()->info();
  const std::uint64_t bytes =
      device.max_allocation_bytes != 0 ? device.max_allocation_bytes : device.memory_bytes;
  const std::uint64_t nodes =
      bytes / std::max<std::uint64_t>(plan_.node_bytes(pool), sizeof(device_abi::ListEntry));
  return std::clamp<std::uint64_t>(nodes, 2, kMostEntries) - 1;
}

bool FieldMemory::try_make_lazy_pools() {
  lazy_ = true;
  lazy_ = fits_in_memory([&] {
    for (const std::uint32_t pool : plan_.pools()) {
      levels_[pool] = make_pool(
          pool, std::min(with_turnover(pool, plan_.most_entries(pool)), largest_capacity(pool)));
    }
  });
  return lazy_;
}

// What the upper pools do not need of an equal part goes to the lower ones, which are larger.
void FieldMemory::make_pools(std::uint64_t budget) {
  for (const std::uint32_t pool : plan_.pools()) levels_[pool] = {};
  std::uint64_t left = plan_.pools().size();
  for (const std::uint32_t pool : plan_.pools()) {
    const std::uint64_t most =
        std::min<std::uint64_t>(plan_.most_entries(pool), largest_capacity(pool));
    const std::uint64_t nodes =
        std::clamp<std::uint64_t>(budget / left-- / budget_per_node(pool), 1, most);
    levels_[pool] = make_pool(pool, nodes);
    budget -= std::min(budget, nodes * budget_per_node(pool));
  }
}

FieldMemory::Arrays FieldMemory::make_pool(std::uint32_t pool, std::uint64_t capacity) const {
  return {.nodes = {queue_, (capacity + 1) * plan_.node_bytes(pool), lazy_, true},
          .tags = {queue_, (capacity + 1) * kTableWordBytes, lazy_, true},
          .free = {queue_, capacity * kTableWordBytes, lazy_, false},
          .entries = {queue_, capacity * sizeof(device_abi::ListEntry), lazy_, false},
          .spare = {queue_, capacity * sizeof(device_abi::ListEntry), lazy_, false},
          .capacity = capacity};
}

// `nodes` is the capacity of the pool that holds its level.
FieldMemory::Arrays FieldMemory::make_list(std::uint32_t list, std::uint64_t nodes) const {
  const std::uint64_t capacity =
      std::min<std::uint64_t>(nodes * plan_.entries_per_node(list), plan_.most_entries(list));
  return {.entries = {queue_, capacity * sizeof(device_abi::ListEntry), may_be_lazy_, false},
          .capacity = capacity};
}

void FieldMemory::provide_list(std::uint32_t list) {
  if (levels_[list].capacity != 0) return;
  try {
    adopt(list, make_list(list, capacity(plan_.level(list - 1).home)));
  } catch (const Error& error) {
    fail(error.code(), "cannot list level {} of a field of {}: {}",
         std::min(list, plan_.head().levels) - 1, plan_.description(), error.what());
  }
}

void FieldMemory::reserve(std::uint32_t pool, std::uint64_t nodes) {
  // One block can be activated many times in a launch that also deactivates.
  const std::uint64_t blocks = std::min<std::uint64_t>(nodes, plan_.most_entries(pool));
  const std::uint64_t wanted = turns_over_ ? std::max(nodes, with_turnover(pool, blocks)) : blocks;
  if (wanted <= capacity(pool)) return;
  if (wanted > largest_capacity(pool)) {
    fail(ErrorCode::out_of_memory,
         "cannot reserve {} blocks of {} bytes on '{}', where a pool holds at most {}", wanted,
         plan_.node_bytes(pool), queue_.device()->info().id, largest_capacity(pool));
  }
  resize(pool, wanted);
}

void FieldMemory::allow_for_turnover() {
  if (std::exchange(turns_over_, true) || lazy_) return;
  for (const std::uint32_t pool : plan_.pools())
    try_resize(pool, with_turnover(pool, capacity(pool)));
}

void FieldMemory::grow_to_fit(std::span<const device_abi::LevelState> states) {
  for (const std::uint32_t pool : plan_.pools()) {
    const std::uint64_t demand = states[pool].pool.demand;
    if ((lazy_ ? demand : 2 * demand) <= capacity(pool)) continue;
    if (demand > capacity(pool)) levels_[pool].refused = 0;
    const std::uint64_t all = plan_.most_entries(pool);
    const std::uint64_t most =
        std::max(turns_over_ ? with_turnover(pool, all) : all, demand > all ? 2 * demand : 0);
    // A launch that ran out stopped asking, so its demand says little.
    const std::uint64_t roomy =
        std::min((demand > capacity(pool) ? 4 : 2) * std::max(capacity(pool), demand), most);
    if (!try_resize(pool, roomy)) try_resize(pool, std::min(demand + (demand / 4), most));
  }
}

bool FieldMemory::try_resize(std::uint32_t pool, std::uint64_t capacity) {
  capacity = std::min(capacity, largest_capacity(pool));
  Arrays& arrays = levels_[pool];
  if (capacity <= arrays.capacity) return true;
  if (capacity == arrays.refused) return false;
  if (fits_in_memory([&] { resize(pool, capacity); })) return true;
  arrays.refused = std::max(arrays.refused, capacity);
  return false;
}

// Copies run even after a failure, so a pool that ran out can grow at the wait that reports it.
void FieldMemory::resize(std::uint32_t pool, std::uint64_t capacity) {
  Arrays larger = make_pool(pool, capacity);
  std::vector<std::pair<std::uint32_t, Arrays>> lists;
  for (std::uint32_t list = pool + 1; list <= plan_.depth(); ++list) {
    if (plan_.is_derived(list) && plan_.level(list - 1).home == pool &&
        levels_[list].capacity != 0) {
      lists.emplace_back(list, make_list(list, capacity));
    }
  }
  for (Region Arrays::* array : {&Arrays::nodes, &Arrays::tags, &Arrays::free, &Arrays::entries}) {
    const Region& old = levels_[pool].*array;
    queue_.device()->submit(CopyCommand{(larger.*array).location(), old.location(), old.bytes()});
  }
  for (auto& [list, arrays] : lists) adopt(list, std::move(arrays));
  adopt(pool, std::move(larger));
}

void FieldMemory::adopt(std::uint32_t list, Arrays arrays) {
  if (plan_.is_derived(list)) {
    static_assert(offsetof(device_abi::List, sorted) ==
                  offsetof(device_abi::List, built) + kTableWordBytes);
    queue_.device()->submit(
        ZeroCommand{member(list, offsetof(device_abi::List, built)), 2 * kTableWordBytes});
  }
  write(header_.location(places_offset() + (list * sizeof(device_abi::PoolPlaces))),
        bytes_of(places_of(arrays)));
  levels_[list] = std::move(arrays);
  write(member(list, offsetof(device_abi::List, entries)),
        bytes_of(levels_[list].entries.address()));
}

device_abi::PoolPlaces FieldMemory::places_of(const Arrays& arrays) const {
  const auto offset = [&](const Region& region) {
    return static_cast<std::int64_t>(region.address() - address());
  };
  return {offset(arrays.nodes), offset(arrays.tags),
          offset(arrays.free),  offset(arrays.entries),
          offset(arrays.spare), static_cast<std::uint32_t>(arrays.capacity)};
}

void FieldMemory::write_header() {
  std::vector<std::byte> header;
  const auto append = [&](std::span<const std::byte> bytes) {
    header.insert(header.end(), bytes.begin(), bytes.end());
  };
  append(bytes_of(device_abi::FieldState{.version = 1}));
  for (const Arrays& arrays : levels_) {
    const std::uint32_t count = &arrays == levels_.data() ? 1 : 0;
    append(bytes_of(device_abi::LevelState{{.entries = arrays.entries.address(), .count = count},
                                           {.live = count}}));
  }
  for (const Arrays& arrays : levels_) append(bytes_of(places_of(arrays)));
  append(std::as_bytes(std::span(plan_.words())));
  write(state(), header);

  device_abi::ListEntry root{.mask = ~0U};
  std::ranges::copy(plan_.head().origin, root.at);
  write(levels_[0].entries.location(), bytes_of(root));
}

void FieldMemory::write(Location to, std::span<const std::byte> bytes) const {
  const Buffer staging = queue_.staging().allocate(bytes.size());
  queue_.retire(staging);
  std::ranges::copy(bytes, staging.host);
  queue_.device()->submit(CopyCommand{to, staging.location, bytes.size()});
}

FieldReport FieldMemory::report(std::span<const device_abi::LevelState> states) const {
  FieldReport report{plan_.description(), header_.bytes() + levels_[0].nodes.bytes()};
  for (const Layout::Level& level : plan_.layout().levels())
    report.levels.push_back({describe(level)});
  for (std::uint32_t list = 1; list <= plan_.depth(); ++list) {
    LevelReport& level = report.levels[std::min<std::size_t>(list, report.levels.size()) - 1];
    if (plan_.is_derived(list)) {
      level.used_bytes += states[list].list.count * sizeof(device_abi::ListEntry);
      level.reserved_bytes += levels_[list].entries.bytes();
      continue;
    }
    level.active = states[list].pool.live;
    level.allocated = states[list].pool.peak;
    level.capacity = capacity(list);
    level.used_bytes = level.allocated * bytes_per_node(list);
    level.reserved_bytes = level.capacity * bytes_per_node(list);
  }
  return report;
}

}  // namespace kiln::detail

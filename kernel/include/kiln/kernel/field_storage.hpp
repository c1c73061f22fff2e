// A field's memory, and the lock-free pools of its nodes.
#pragma once

#include <cstdint>
#include <kiln/kernel/atomic.hpp>
#include <kiln/kernel/check.hpp>
#include <kiln/kernel/field_abi.hpp>

namespace kiln::kernel_detail {

/// Every atomic here is relaxed. That is enough, since a free node is zero from an earlier launch,
/// so publishing one orders nothing.
struct FieldStorage {
  using Word = std::uint32_t;

  // The compiler builds a kernel's fields from this layout.
  char* base;  // Of the device_abi::FieldState. All that changes is reached from here.
  const device_abi::PoolPlaces* places;
  const device_abi::FieldLayout* layout;
  std::int64_t label;

  const device_abi::FieldLevel& level(Word number) const {
    return reinterpret_cast<const device_abi::FieldLevel*>(layout + 1)[number];
  }
  device_abi::FieldState& state() const { return *reinterpret_cast<device_abi::FieldState*>(base); }
  device_abi::LevelState& state_of(Word pool) const {
    return reinterpret_cast<device_abi::LevelState*>(base + sizeof(device_abi::FieldState))[pool];
  }
  std::uint64_t node_bytes(Word pool) const {
    return pool == 0 ? layout->root_bytes : level(pool - 1).child_bytes;
  }
  char* node(Word pool, Word id) const {
    return base + places[pool].nodes + (id * node_bytes(pool));
  }
  Word* tags(Word pool) const { return reinterpret_cast<Word*>(base + places[pool].tags); }
  Word* free_ids(Word pool) const { return reinterpret_cast<Word*>(base + places[pool].free); }
  device_abi::ListEntry* entries(Word pool) const {
    return reinterpret_cast<device_abi::ListEntry*>(base + places[pool].entries);
  }

  static bool is_node(Word slot) { return static_cast<std::int32_t>(slot) > 0; }

  /// Many items set one flag, and a load leaves its cache line shared.
  static void raise(Word& flag) {
    if (atomic_load(flag) == 0) atomic_exchange(flag, 1);
  }

  /// Gives a slot a node, unless another item does, and returns its id. `seen` is what the slot
  /// held, and `entry` what the list gets.
  ///
  /// Items that race for a slot first agree on a ticket, by a swap on the slot. From that ticket
  /// they all try the same nodes in the same order, and so claim one between them, however long any
  /// of them pauses.
  Word claim(Word pool, Word& slot, Word seen, device_abi::ListEntry entry) const {
    do {
      if (seen == 0) seen = agree_on_tag(pool, slot);
      if (!is_node(seen)) {
        entry.node = find_free(pool, seen);
        seen = publish(pool, slot, seen, entry);
      }
    } while (!is_node(seen));
    return seen;
  }

  /// The first step of a claim. Returns what the slot holds afterwards.
  Word agree_on_tag(Word pool, Word& slot) const {
    device_abi::Pool& counts = state_of(pool).pool;
    const Word tag = atomic_add(counts.tickets, 1) | device_abi::kPendingSlot;
    const Word before = atomic_compare_and_swap(slot, 0, tag);
    if (before != 0) return before;
    atomic_add(counts.wanted, 1);
    return tag;
  }

  /// The second: the node that bears `tag`, which is the first free one on its way. 0 if the pool
  /// is too small.
  Word find_free(Word pool, Word tag) const {
    // Tickets follow each other, which keeps memory dense. Jumps lead out of a full stretch.
    constexpr Word kJumps = 16;
    device_abi::Pool& counts = state_of(pool).pool;
    const Word capacity = places[pool].capacity;
    const Word choices = counts.free_count + (capacity - counts.fresh);
    // Past this, two activations could have one tag.
    if (choices == 0 || atomic_load(counts.tickets) >= device_abi::kPendingSlot) return 0;
    Word position = tag - device_abi::kPendingSlot;
    Word mixed = tag;
    // `wanted` only grows, so a slot that was once refused a node gets none later in the launch.
    for (Word tries = 0; tries < choices + kJumps && atomic_load(counts.wanted) <= capacity;
         ++tries) {
      position %= choices;
      const Word id = position < counts.free_count
                          ? free_ids(pool)[position]
                          : counts.fresh + 1 + (position - counts.free_count);
      const Word owner = atomic_compare_and_swap(tags(pool)[id], 0, tag);
      if (owner == 0) atomic_max(counts.high, id);
      if (owner == 0 || owner == tag) return id;
      mixed = (mixed ^ (mixed >> 15U)) * 0x2c1b3c6dU + tries;
      position = tries < kJumps ? mixed ^ (mixed >> 16U) : position + 1;
    }
    return 0;
  }

  /// The third. Returns what the slot holds afterwards.
  Word publish(Word pool, Word& slot, Word tag, const device_abi::ListEntry& entry) const {
    const Word before = atomic_compare_and_swap(slot, tag, entry.node);
    if (before == tag && entry.node != 0) {
      entries(pool)[atomic_add(state_of(pool).pool.live, 1)] = entry;
      raise(state().changed);
    }
    // By a load, so that no optimiser can move the failure ahead of another lane's swap.
    if (atomic_load(tags(pool)[entry.node]) != tag && !is_node(before)) run_out(pool, entry);
    return before == tag ? entry.node : before;
  }

 private:
  [[noreturn]] void run_out(Word pool, const device_abi::ListEntry& entry) const {
    // A list that appends have counted past its chunks ends with the last that it has.
    if (const device_abi::FieldLevel& list = level(pool - 1); list.kind == LevelKind::dynamic) {
      auto* lengths = reinterpret_cast<Word*>(node(list.home, entry.parent) + list.marks);
      atomic_min(lengths[entry.index / list.entries],
                 static_cast<Word>(entry.at[device_abi::kMaxRank - 1]));
    }
    const std::uint64_t words[] = {static_cast<std::uint64_t>(label), pool - 1,
                                   places[pool].capacity, node_bytes(pool)};
    fail_with_words(
        "{} ran out of blocks on level {}: its pool holds {} of {} bytes each. It grows at this "
        "wait if memory allows; reserve() sizes it ahead",
        "vuuu", words);
  }
};

}  // namespace kiln::kernel_detail

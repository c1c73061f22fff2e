// The kernels that keep a field's pools. core/field/upkeep.cpp launches them.
//
// Every field kernel serves any field, as one of words with four axes. Those in `each` are listed.
#pragma once

#include <cstdint>
#include <kiln/kernel.hpp>

namespace kiln::fields {

using Word = std::uint32_t;
using AnyField = Field<Word, device_abi::kMaxRank>;
using AnyTree = kernel_detail::FieldTree<Word, device_abi::kMaxRank>;
using kernel_detail::tree_of;

// The tags of nodes that outlive a collection, during it and after it. No ticket has them.
inline constexpr Word kKept = 1;
inline constexpr Word kOld = 2;

inline device_abi::ListEntry* spare_entries(const AnyTree& tree, Word pool) {
  return reinterpret_cast<device_abi::ListEntry*>(tree.base + tree.places[pool].spare);
}

template <class Visit>
void for_each_pool(const AnyTree& tree, Visit visit) {
  for (Word pool = 1; pool <= tree.layout->depth; ++pool) {
    if (tree.level(pool - 1).has_pool()) visit(tree.state_of(pool).pool, tree.state_of(pool).list);
  }
}

inline void note_peaks(device_abi::Pool& pool) {
  pool.peak = pool.live > pool.peak ? pool.live : pool.peak;
  pool.demand = pool.wanted > pool.demand ? pool.wanted : pool.demand;
}

// 0 is the version of a list that was never built.
inline void advance_version(device_abi::FieldState& state) {
  state.version = state.version == ~0U ? 1 : state.version + 1;
  state.changed = 0;
}

/// Shows later launches what the last one activated.
inline KILN_KERNEL void settle(AnyField field) {
  for_each_pool(tree_of(field), [](device_abi::Pool& pool, device_abi::List& list) {
    note_peaks(pool);
    list.count = pool.wanted = pool.live;
  });
  if (tree_of(field).state().changed != 0) advance_version(tree_of(field).state());
}

/// Leaves the collection's launches nothing to do, unless an entry was deactivated.
inline KILN_KERNEL void begin_collection(AnyField field) {
  device_abi::FieldState& state = tree_of(field).state();
  tree_of(field).state_of(0).pool.to_sift = state.removed;
  for_each_pool(tree_of(field), [&](device_abi::Pool& pool, device_abi::List& /*list*/) {
    pool.to_sift = pool.to_zero = pool.to_sweep = 0;
    if (state.removed == 0) return;
    note_peaks(pool);
    pool.to_sift = pool.live;
    pool.to_sweep = pool.fresh = pool.high;
    pool.live = pool.tickets = pool.free_count = 0;
  });
  state.changed |= state.removed;
  state.removed = 0;
}

inline KILN_KERNEL void end_clearing(AnyField field) {
  for_each_pool(tree_of(field), [](device_abi::Pool& pool, device_abi::List& list) {
    pool = {.peak = pool.peak, .demand = pool.demand};
    list.count = 0;
  });
  advance_version(tree_of(field).state());
}

namespace each {

/// Wipes the deactivated entries of a bitmasked level again, since a racing item may have written
/// to one after its first wipe. An item takes a word of one node's mask.
template <class Part>
KILN_KERNEL void scrub(Index<2> item, Field<Part, device_abi::kMaxRank> field, Word number) {
  const auto& tree = tree_of(field);
  const device_abi::FieldLevel& level = tree.level(number);
  char* node = tree.node(level.home, tree.entries(level.home)[item[0]].node);
  Word* mask = reinterpret_cast<Word*>(node + level.marks) + item[1];
  if (mask[level.mask_words()] == 0) return;
  for (Word left = mask[level.mask_words()] & ~*mask; left != 0; left &= left - 1) {
    tree.wipe(node, number, (static_cast<Word>(item[1]) * 32) + __builtin_ctz(left));
  }
  mask[level.mask_words()] = 0;
}
template void scrub(Index<2>, Field<std::uint8_t, device_abi::kMaxRank>, Word);
template void scrub(Index<2>, AnyField, Word);

/// Puts the entries whose slots still lead to them at the front of the spare list, and the rest at
/// its end.
inline KILN_KERNEL void sift(Index<1> i, AnyField field, Word pool) {
  const auto& tree = tree_of(field);
  device_abi::Pool& counts = tree.state_of(pool).pool;
  const device_abi::ListEntry entry = tree.entries(pool)[i[0]];
  const auto* slots = reinterpret_cast<Word*>(tree.node(tree.level(pool - 1).home, entry.parent));
  if (slots[entry.index] == entry.node) {
    tree.tags(pool)[entry.node] = kKept;
    spare_entries(tree, pool)[atomic_add(counts.live, 1)] = entry;
  } else {
    spare_entries(tree, pool)[counts.to_sift - 1 - atomic_add(counts.to_zero, 1)] = entry;
  }
}

/// An item takes a word, from `first` on, of a freed node or of an active one.
inline KILN_KERNEL void zero_nodes(Index<2> item, AnyField field, Word pool, bool freed,
                                   std::int64_t first) {
  const auto& tree = tree_of(field);
  const device_abi::ListEntry& entry =
      freed ? spare_entries(tree, pool)[tree.state_of(pool).pool.to_sift - 1 - item[0]]
            : tree.entries(pool)[item[0]];
  reinterpret_cast<Word*>(tree.node(pool, entry.node))[first + item[1]] = 0;
}

/// Moves the kept entries back, and lists the ids that are free.
inline KILN_KERNEL void sweep(Index<1> i, AnyField field, Word pool) {
  const auto& tree = tree_of(field);
  device_abi::Pool& counts = tree.state_of(pool).pool;
  if (i[0] < counts.live) tree.entries(pool)[i[0]] = spare_entries(tree, pool)[i[0]];
  const auto id = static_cast<Word>(i[0] + 1);
  Word& tag = tree.tags(pool)[id];
  tag = tag == kKept ? kOld : 0;
  if (tag == 0) tree.free_ids(pool)[atomic_add(counts.free_count, 1)] = id;
}

/// An item takes one of the `words` that an entry has in the root.
inline KILN_KERNEL void zero_entries(Index<2> item, AnyField field, Word list, std::int64_t words) {
  const auto& tree = tree_of(field);
  reinterpret_cast<Word*>(tree.node(0, 0))[(tree.entries(list)[item[0]].index * words) + item[1]] =
      0;
}

inline KILN_KERNEL void zero_tags(Index<1> i, AnyField field, Word pool) {
  tree_of(field).tags(pool)[i[0] + 1] = 0;
}

}  // namespace each
}  // namespace kiln::fields

// The kernels that make a field's lists from its masks and lengths, and put lists in order.
#pragma once

#include "field_pools.hpp"

namespace kiln::fields {

inline constexpr int kLast = device_abi::kMaxRank - 1;

/// Moves `entry` to its part number `part`, among those of the levels from `first` up to `end`.
inline void move_to_part(const kernel_detail::FieldStorage& tree, Word first, Word end, Word part,
                         device_abi::ListEntry& entry) {
  while (end-- > first) {
    const device_abi::FieldLevel& level = tree.level(end);
    for (int place = kLast; place >= 0; --place) {
      entry.at[place] += static_cast<std::int32_t>(part % level.extent[place] * level.span[place]);
      part /= level.extent[place];
    }
  }
}

inline Word low_bits(Word count) { return count < 32 ? (1U << count) - 1 : ~0U; }

// Which of `count` entries from `index` on are active, under one entry of the source list.
inline Word active_bits(const AnyTree& tree, Word list, const device_abi::ListEntry& source,
                        Word index, Word count) {
  const device_abi::FieldLevel& level = tree.level(list - 1);
  if (level.kind == LevelKind::bitmasked) {
    const Word* mask =
        reinterpret_cast<Word*>(tree.node(level.home, source.node) + level.marks) + (index / 32);
    // The mask is followed by another, so its last word has a next.
    const std::uint64_t both = (std::uint64_t{mask[1]} << 32U) | mask[0];
    return static_cast<Word>(both >> (index % 32)) & low_bits(count);
  }
  if (list <= tree.layout->levels) return low_bits(count);
  const device_abi::FieldLevel& lists = tree.level(list - 2);
  const Word length = reinterpret_cast<Word*>(tree.node(lists.home, source.parent) +
                                              lists.marks)[source.index / lists.entries];
  const Word first = static_cast<Word>(source.at[kLast]) + index;
  return length > first ? low_bits(length - first) & low_bits(count) : 0;
}

inline KILN_KERNEL void begin_list(AnyField field, Word list, Word source) {
  const auto& tree = tree_of(field);
  device_abi::List& own = tree.state_of(list).list;
  own.work = 0;
  if (own.built == tree.state().version) return;
  own = {.entries = own.entries,
         .built = tree.state().version,
         .work = tree.state_of(source).list.count};
}

inline KILN_KERNEL void begin_sort(AnyField field, Word list) {
  device_abi::List& own = tree_of(field).state_of(list).list;
  own.work = own.sorted == tree_of(field).state().version ? 0 : own.count;
  own.sorted = tree_of(field).state().version;
}

namespace each {

/// An entry of the source has `entries` of the list's level, in rows. An item takes 32 of a row.
inline KILN_KERNEL void build_list(Index<2> item, AnyField field, Word list, Word source,
                                   Word entries, Word row, bool masked) {
  const auto& tree = tree_of(field);
  const device_abi::ListEntry above = tree.entries(source)[item[0]];
  const Word pieces = (row + 31) / 32;
  const Word in_row = static_cast<Word>(item[1]) % pieces * 32;
  const Word part = (static_cast<Word>(item[1]) / pieces * row) + in_row;
  const Word index = (source == tree.level(list - 1).home ? 0 : above.index * entries) + part;
  Word bits = active_bits(tree, list, above, index, row - in_row);
  if (bits == 0) return;

  device_abi::List& own = tree.state_of(list).list;
  const auto count = static_cast<Word>(__builtin_popcount(bits));
  if (masked && atomic_add(own.cells[0], count) > ~count) atomic_add(own.cells[1], 1);
  Word position = atomic_add(own.count, masked ? 1 : count);
  const Word capacity = tree.places[list].capacity;
  const bool fits = position + (masked ? 1 : count) <= capacity;
  if (!fits) atomic_exchange(own.built, 0);
  KILN_ASSERT(fits, "level {} of a field has over {} active entries, which is too many to list",
              list - 1, capacity);
  do {
    const Word ahead = masked ? 0 : __builtin_ctz(bits);
    device_abi::ListEntry entry = above;
    move_to_part(tree, source, list, part + ahead, entry);
    entry.mask = masked ? bits : ~0U;
    entry.index = index + ahead;
    tree.entries(list)[position++] = entry;
    bits &= masked ? 0 : bits - 1;
  } while (bits != 0);
}

/// Orders each entry with the one whose position differs in `bits`, by their coordinates.
inline KILN_KERNEL void sort_pairs(Index<1> i, AnyField field, Word list, Word bits) {
  const auto& tree = tree_of(field);
  const std::int64_t other = i[0] ^ bits;
  if (other < i[0] || other >= tree.state_of(list).list.count) return;
  const device_abi::ListEntry first = tree.entries(list)[i[0]];
  const device_abi::ListEntry second = tree.entries(list)[other];
  bool swaps = false;
  for (int place = kLast; place >= 0; --place) {
    swaps = first.at[place] == second.at[place] ? swaps : first.at[place] > second.at[place];
  }
  if (!swaps) return;
  tree.entries(list)[i[0]] = second;
  tree.entries(list)[other] = first;
}

}  // namespace each
}  // namespace kiln::fields

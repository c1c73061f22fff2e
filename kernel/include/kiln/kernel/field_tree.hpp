// Walks of a field's tree, for any layout. A variant that fixes the layout unrolls them.
#pragma once

#include <cstdint>
#include <kiln/kernel/field_storage.hpp>
#include <kiln/kernel/vec.hpp>

#ifdef __KILN_DEVICE__
// Tells the compiler what the kernel does to a field, as device_abi::kActivates and
// device_abi::kDeactivates.
extern "C" void __kiln_field_change(char* base, int change);
// A load that is atomic only if the kernel does either.
extern "C" std::uint32_t __kiln_field_word(const std::uint32_t* word);
#endif

namespace kiln::kernel_detail {

/// Cells are `Cell`s, or whole numbers of them. Coordinates are inside the field.
template <class Cell, int N>
struct FieldTree : FieldStorage {
  static constexpr int kFirstAxis = device_abi::kMaxRank - N;
  using Coordinates = Vec<std::int32_t, N>;

  /// A place on the way down.
  struct Spot {
    Word rest[N];  ///< The cell, from the entry's first.
    char* node;
    Word id;
    Word index;
    bool active;

    Word* slots() const { return reinterpret_cast<Word*>(node); }
    Word* marks(const device_abi::FieldLevel& level) const {
      return reinterpret_cast<Word*>(node + level.marks);
    }

    void step(const device_abi::FieldLevel& level) {
      Word local = 0;
      for (int axis = 0; axis < N; ++axis) {
        const Word along = rest[axis] / level.span[kFirstAxis + axis];
        rest[axis] -= along * level.span[kFirstAxis + axis];
        local = (local * level.extent[kFirstAxis + axis]) + along;
      }
      index = (index * level.entries) + local;
    }
  };

  Cell* cell_at(const Spot& spot) const {
    return reinterpret_cast<Cell*>(spot.node + (std::uint64_t{spot.index} * layout->cell_bytes));
  }

  /// Reads a slot, a mask or a length.
  static Word read(const Word& word) {
#ifdef __KILN_DEVICE__
    return __kiln_field_word(&word);
#else
    return atomic_load(word);
#endif
  }

  /// Goes down `depth` levels. All that is inactive is zero, so it can go on through that.
  Spot find(const Coordinates& cell, Word depth) const {
    Spot spot = start(cell);
    for (Word number = 0; number < depth; ++number) {
      const device_abi::FieldLevel& here = level(number);
      if (here.kind == LevelKind::dynamic) {
        spot.active &= spot.rest[N - 1] < read(spot.marks(here)[spot.index]);
      }
      spot.step(here);
      if (here.kind == LevelKind::bitmasked) {
        spot.active &= (read(spot.marks(here)[spot.index / 32]) & bit(spot.index)) != 0;
      } else if (here.has_pool()) {
        const Word slot = read(spot.slots()[spot.index]);
        spot.active &= is_node(slot);
        enter(spot, number, is_node(slot) ? slot : 0);
      }
    }
    return spot;
  }

  /// Goes down `depth` levels, and activates each. To append, it sets the cell's last coordinate.
  template <bool Appends = false>
  Spot activate(Coordinates& cell, Word depth) const {
    note_change(device_abi::kActivates);
    Spot spot = start(cell);
    for (Word number = 0; number < depth; ++number) {
      const device_abi::FieldLevel& here = level(number);
      const Spot list = spot;
      if (Appends && here.kind == LevelKind::dynamic) {
        spot.rest[N - 1] = take_place(spot.marks(here)[spot.index]);
        cell.v[N - 1] = static_cast<std::int32_t>(spot.rest[N - 1]);
      }
      spot.step(here);
      if (here.kind == LevelKind::bitmasked) {
        Word& mask = spot.marks(here)[spot.index / 32];
        if ((atomic_load(mask) & bit(spot.index)) == 0) {
          atomic_or(mask, bit(spot.index));
          raise(state().changed);
        }
      } else if (here.has_pool()) {
        Word back = here.kind == LevelKind::dynamic ? missing_chunks(spot, here) : 0;
        Word id = 0;
        do {
          id = node_in(spot, number, cell, back);
        } while (back-- != 0);
        if (!Appends && here.kind == LevelKind::dynamic)
          reach(list.marks(here)[list.index], list.rest[N - 1]);
        enter(spot, number, id);
      }
    }
    return spot;
  }

  /// `number` is a level that is not dense.
  void deactivate(const Coordinates& cell, Word number) const {
    note_change(device_abi::kDeactivates);
    const device_abi::FieldLevel& here = level(number);
    // Another item may still be wiping the entry when this one reads its cell again.
    if (here.kind == LevelKind::bitmasked) zero_cells(cell_at(find(cell, layout->depth)), 1);
    Spot spot = find(cell, number);
    if (!spot.active) return;
    if (here.kind == LevelKind::dynamic) {
      if (atomic_exchange(spot.marks(here)[spot.index], 0) == 0) return;
      zero_words(spot.slots() + (spot.index * here.entries), here.entries);
    } else {
      spot.step(here);
      if (here.kind == LevelKind::pointer) {
        Word& slot = spot.slots()[spot.index];
        const Word id = atomic_load(slot);
        if (!is_node(id)) return;
        atomic_compare_and_swap(slot, id, 0);
      } else {
        if (!clear_bits(spot.marks(here), here, spot.index, 1)) return;
        if (number + 1 < layout->depth) wipe(spot.node, number, spot.index);
      }
    }
    raise(state().removed);
  }

  /// Zeroes what a bitmasked entry has in its own node. A collection frees the nodes below.
  void wipe(char* node, Word number, Word first) const {
    Word count = 1;
    while (++number < layout->depth) {
      const device_abi::FieldLevel& below = level(number);
      auto* marks = reinterpret_cast<Word*>(node + below.marks);
      if (below.kind == LevelKind::dynamic) zero_words(marks + first, count);
      first *= below.entries;
      count *= below.entries;
      if (below.kind == LevelKind::bitmasked) clear_bits(marks, below, first, count);
      if (below.has_pool()) return zero_words(reinterpret_cast<Word*>(node) + first, count);
    }
    zero_cells(reinterpret_cast<Cell*>(node + (std::uint64_t{first} * layout->cell_bytes)), count);
  }

 private:
  struct alignas(Cell) Bytes {
    char bytes[sizeof(Cell)];
  };

  static Word bit(Word index) { return 1U << (index % 32); }

  void note_change([[maybe_unused]] int change) const {
#ifdef __KILN_DEVICE__
    __kiln_field_change(base, change);
#endif
  }

  Spot start(const Coordinates& cell) const {
    Spot spot{{}, base + places[0].nodes, 0, 0, true};
    for (int axis = 0; axis < N; ++axis) {
      spot.rest[axis] =
          static_cast<Word>(cell.v[axis]) - static_cast<Word>(layout->origin[kFirstAxis + axis]);
    }
    return spot;
  }

  void enter(Spot& spot, Word number, Word id) const {
    spot.node = base + places[number + 1].nodes + (id * level(number).child_bytes);
    spot.id = id;
    spot.index = 0;
  }

  // The node of the slot that lies `back` before the spot's.
  Word node_in(const Spot& spot, Word number, const Coordinates& cell, Word back) const {
    Word& slot = spot.slots()[spot.index - back];
    const Word seen = atomic_load(slot);
    if (__builtin_expect(is_node(seen), true)) return seen;
    device_abi::ListEntry entry{{}, ~0U, 0, spot.index - back, spot.id};
    for (int axis = 0; axis < N; ++axis) {
      const Word earlier = axis == N - 1 ? back * level(number).span[kFirstAxis + axis] : 0;
      entry.at[kFirstAxis + axis] =
          static_cast<std::int32_t>(static_cast<Word>(cell.v[axis]) - spot.rest[axis] - earlier);
    }
    return claim(number + 1, slot, seen, entry);
  }

  // How many chunks just before the spot's are missing. They are claimed first, so that a list's
  // chunks have no gap, even if its pool runs out.
  Word missing_chunks(const Spot& spot, const device_abi::FieldLevel& list) const {
    const Word* own = spot.slots() + spot.index;
    if (is_node(atomic_load(*own))) return 0;
    Word back = 0;
    while (back < spot.index % list.entries && !is_node(atomic_load(*(own - back - 1)))) ++back;
    return back;
  }

  Word take_place(Word& length) const {
    const Word most = layout->extent[device_abi::kMaxRank - 1];
    const Word place = atomic_add(length, 1);
    raise(state().changed);
    if (place >= most) {
      atomic_min(length, most);
      const std::uint64_t words[] = {static_cast<std::uint64_t>(label), most};
      fail_with_words("a list of {} is full: it holds at most {} cells", "vu", words);
    }
    return place;
  }

  void reach(Word& length, Word place) const {
    if (place < atomic_load(length)) return;
    atomic_max(length, place + 1);
    raise(state().changed);
  }

  // Returns whether one was set.
  static bool clear_bits(Word* mask, const device_abi::FieldLevel& level, Word first, Word count) {
    Word cleared = 0;
    for (const Word end = first + count; first < end; first = (first | 31U) + 1) {
      const Word bits = (end - first < 32 ? bit(end - first) - 1 : ~0U) << (first % 32);
      if ((atomic_load(mask[first / 32]) & bits) == 0) continue;
      const Word own = atomic_and(mask[first / 32], ~bits) & bits;
      atomic_or(mask[level.mask_words() + (first / 32)], own);
      cleared |= own;
    }
    return cleared != 0;
  }

  static void zero_words(Word* words, Word count) {
    for (Word i = 0; i < count; ++i) __atomic_store_n(words + i, 0, __ATOMIC_RELAXED);
  }

  void zero_cells(Cell* cells, Word count) const {
    const std::uint64_t parts = std::uint64_t{count} * (layout->cell_bytes / sizeof(Cell));
    for (std::uint64_t i = 0; i < parts; ++i) {
      // The type tells the compiler the alignment.
      __builtin_memset(reinterpret_cast<Bytes*>(cells + i), 0, sizeof(Cell));
    }
  }
};

}  // namespace kiln::kernel_detail

// How a field lies in device memory. docs/field-internals.md explains it.
//
// Arrays over axes have a field's last axis in their last place, and 1 or 0 in unused places.
// Arrays over pools and lists have the root in place 0, and level L in place L + 1.
#pragma once

#include <cstdint>
#include <kiln/kernel/abi.hpp>

namespace kiln {

/// Each is named for the call of Layout that adds such a level.
enum class LevelKind : std::uint32_t { dense, pointer, bitmasked, dynamic };

namespace device_abi {

/// A dynamic level is stored as two: one that points to its chunks, and a dense one for a chunk.
struct FieldLevel {
  LevelKind kind;
  std::uint32_t entries;  ///< The product of `extent`.
  std::uint32_t extent[kMaxRank];
  std::uint32_t span[kMaxRank];  ///< The cells that one entry covers.
  std::uint32_t home;            ///< The pool whose nodes hold this level.
  std::uint32_t node_entries;    ///< This level's entries in one such node.
  /// Where in such a node its lengths lie; or its mask, followed by a mask of the entries that
  /// were deactivated since the last collection. A node begins with its cells or slots.
  std::uint64_t marks;
  std::uint64_t child_bytes;  ///< The size of a node in its own pool.

  constexpr bool has_pool() const {
    return kind == LevelKind::pointer || kind == LevelKind::dynamic;
  }
  constexpr std::uint32_t mask_words() const { return (node_entries + 31) / 32; }
};

/// Followed by `depth` FieldLevels. It never changes, so a variant can fold it to constants.
struct FieldLayout {
  std::int32_t origin[kMaxRank];
  std::uint32_t extent[kMaxRank];
  std::uint32_t depth;
  std::uint32_t levels;        ///< As the user counts them.
  std::uint32_t sparse_depth;  ///< The levels up to the last that is not dense.
  std::uint32_t cell_bytes;
  std::uint64_t root_bytes;
};

/// Where a pool's arrays lie, in bytes from the FieldState. It changes only between launches.
struct PoolPlaces {
  std::int64_t nodes;    ///< By id. But for the root's, node 0 stands for all inactive ones.
  std::int64_t tags;     ///< By id: 0 for a free node.
  std::int64_t free;     ///< The free ids up to Pool::fresh.
  std::int64_t entries;  ///< The level's list. A level without a pool has only this.
  std::int64_t spare;    ///< Where a collection sorts the entries.
  std::uint32_t capacity;
  std::uint32_t reserved;
};

/// A slot holds 0, a node's id, or this bit and the ticket of an activation that is under way.
inline constexpr std::uint32_t kPendingSlot = 1U << 31U;

/// The entries of one level that are active.
struct List {
  std::uint64_t entries;   ///< Their address.
  std::uint32_t count;     ///< It stays the same during a user's launch.
  std::uint32_t built;     ///< The FieldState::version that they show.
  std::uint32_t sorted;    ///< The version at which they were last put in order.
  std::uint32_t work;      ///< The count for a launch that builds or sorts them.
  std::uint32_t cells[2];  ///< The low and the high half of how many bits their masks have.
};

struct Pool {
  std::uint32_t live;     ///< The entries in its list, those of this launch included.
  std::uint32_t wanted;   ///< The same, with activations that have no node yet.
  std::uint32_t peak;     ///< Of `live`.
  std::uint32_t demand;   ///< The peak of `wanted`.
  std::uint32_t tickets;  ///< Given out since the last collection.
  std::uint32_t free_count;
  std::uint32_t fresh;  ///< No id above this was in use at the last collection.
  std::uint32_t high;   ///< No id above this is in use.
  // The counts for the launches of a collection.
  std::uint32_t to_sift;
  std::uint32_t to_zero;
  std::uint32_t to_sweep;
  std::uint32_t reserved;
};

struct LevelState {
  List list;
  Pool pool;
};

/// Followed by `depth` + 1 LevelStates.
struct FieldState {
  std::uint32_t version;  ///< Grows after each launch that changed what is active.
  std::uint32_t changed;
  std::uint32_t removed;
  std::uint32_t reserved;
};

/// What a kernel can do to what is active in a field.
inline constexpr int kActivates = 1;
inline constexpr int kDeactivates = 2;

/// What a kernel asks about a cell.
enum class CellQuery : std::int32_t { inside, active };

}  // namespace device_abi
}  // namespace kiln

// A field's device memory: its state, root, pools and lists.
#pragma once

#include <kiln/profile.hpp>
#include <kiln/sparse_field.hpp>
#include <span>
#include <vector>

#include "core/executor/queue.hpp"
#include "core/field/field_plan.hpp"

namespace kiln::detail {

/// Every call, the destructor too, needs the queue's lock. Kernels find the pools and lists through
/// the state, which never moves, so they can grow between any two launches, recorded ones too.
class FieldMemory {
 public:
  FieldMemory(Queue& queue, const FieldPlan& plan, const MemoryOptions& limits,
              const FieldOptions& options);

  // These four never change, and need no lock.
  Location state() const { return header_.location(); }
  Location places() const { return header_.location(places_offset()); }
  Location layout() const { return header_.location(layout_offset()); }
  /// Of a member of a device_abi::LevelState.
  Location member(std::uint32_t list, std::size_t offset) const {
    return header_.location(level_offset(list) + offset);
  }
  std::uint64_t address() const { return header_.address(); }

  /// Gives a derived list its memory, if it has none yet.
  void provide_list(std::uint32_t list);

  std::uint64_t capacity(std::uint32_t pool) const { return levels_[pool].capacity; }
  /// Whether a launch can want more nodes than a pool has.
  bool can_grow() const { return (!lazy_ || turns_over_) && !plan_.pools().empty(); }
  /// Throws out_of_memory, and changes nothing, if it cannot make room for so many active nodes.
  void reserve(std::uint32_t pool, std::uint64_t nodes);
  /// For a launch that both deactivates and activates, and so holds two sets of nodes at once.
  void allow_for_turnover();
  /// Grows the pools that `states` shows to be over half full, as far as memory allows.
  void grow_to_fit(std::span<const device_abi::LevelState> states);

  std::uint64_t states_bytes() const { return levels_.size() * sizeof(device_abi::LevelState); }
  FieldReport report(std::span<const device_abi::LevelState> states) const;

 private:
  class Region {
   public:
    Region() = default;
    /// With `lazy`, a large one takes memory only where it is written.
    Region(Queue& queue, std::uint64_t bytes, bool lazy, bool zeroed);
    Region(Region&& other) noexcept { *this = std::move(other); }
    Region& operator=(Region&& other) noexcept;
    ~Region();

    Location location(std::uint64_t offset = 0) const {
      return {buffer_.location.slab, buffer_.location.offset + offset};
    }
    std::uint64_t address() const { return buffer_.address; }
    std::uint64_t bytes() const { return buffer_.size; }

   private:
    Queue* queue_ = nullptr;
    Buffer buffer_;
    bool is_slab_ = false;
  };

  /// As device_abi::PoolPlaces names them.
  struct Arrays {
    Region nodes;
    Region tags;
    Region free;
    Region entries;
    Region spare;
    std::uint64_t capacity = 0;
    std::uint64_t refused = 0;  ///< A capacity for which memory was lacking, and is not tried idly.
  };

  static std::uint64_t level_offset(std::uint64_t list) {
    return sizeof(device_abi::FieldState) + (list * sizeof(device_abi::LevelState));
  }
  std::uint64_t places_offset() const { return level_offset(levels_.size()); }
  std::uint64_t layout_offset() const {
    return places_offset() + (levels_.size() * sizeof(device_abi::PoolPlaces));
  }

  std::uint64_t bytes_per_node(std::uint32_t pool) const;
  std::uint64_t budget_per_node(std::uint32_t pool) const;
  std::uint64_t with_turnover(std::uint32_t pool, std::uint64_t nodes) const;
  std::uint64_t largest_capacity(std::uint32_t pool) const;
  bool try_make_lazy_pools();
  void make_pools(std::uint64_t budget);
  Arrays make_pool(std::uint32_t pool, std::uint64_t capacity) const;
  Arrays make_list(std::uint32_t list, std::uint64_t nodes) const;
  void resize(std::uint32_t pool, std::uint64_t capacity);
  bool try_resize(std::uint32_t pool, std::uint64_t capacity);
  void adopt(std::uint32_t list, Arrays arrays);
  device_abi::PoolPlaces places_of(const Arrays& arrays) const;
  void write_header();
  void write(Location to, std::span<const std::byte> bytes) const;

  Queue& queue_;
  const FieldPlan& plan_;
  bool may_be_lazy_;
  bool lazy_ = false;  ///< Its pools have their worst case, as address space.
  bool turns_over_ = false;
  std::vector<Arrays> levels_;
  Region header_;
};

}  // namespace kiln::detail

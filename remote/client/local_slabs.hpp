#pragma once

#include <kiln/device.hpp>
#include <memory>
#include <new>
#include <unordered_map>

namespace kiln::remote {

/// A remote device's slabs that lie in this process.
class LocalSlabs {
 public:
  std::optional<Slab> reserve(SlabId id, std::uint64_t bytes) {
    Memory memory(static_cast<std::byte*>(::operator new(bytes, kAlignment, std::nothrow)));
    if (!memory) return std::nullopt;
    std::byte* host = slabs_.emplace(id, std::move(memory)).first->second.get();
    return Slab{id, reinterpret_cast<std::uintptr_t>(host), host};
  }

  /// Returns whether it was one of these.
  bool release(SlabId id) { return slabs_.erase(id) != 0; }

  /// Null if it lies elsewhere.
  std::byte* find(const Location& location) const {
    const auto found = slabs_.find(location.slab);
    return found != slabs_.end() ? found->second.get() + location.offset : nullptr;
  }

 private:
  static constexpr std::align_val_t kAlignment{Device::kSlabAlignment};
  struct Free {
    void operator()(std::byte* data) const { ::operator delete(data, kAlignment); }
  };
  using Memory = std::unique_ptr<std::byte, Free>;

  std::unordered_map<SlabId, Memory> slabs_;
};

}  // namespace kiln::remote

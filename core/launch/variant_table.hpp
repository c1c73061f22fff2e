// Remembers which code serves which launches of one kernel, and caps how much is compiled.
#pragma once

#include <array>
#include <kiln/commands.hpp>
#include <kiln/image.hpp>
#include <optional>
#include <vector>

#include "core/launch/argument_block.hpp"

namespace kiln::detail {

/// An entry of a loaded image.
struct LoadedEntry {
  ImageId image{};
  std::uint32_t entry = 0;
};

/// The first `limit` sets of facts get their own code. Later ones share a few variants that fix no
/// Const or layout, and the rest share the general variant.
class VariantTable {
 public:
  /// `slots` must outlive the table.
  VariantTable(std::span<const Slot> slots, std::size_t limit);

  /// Nothing if code has to be added first.
  std::optional<LoadedEntry> find(Facts facts) const;

  /// What to compile for facts that find() missed, and where to put it. No other add() may come
  /// between the two calls.
  Variant variant_for(const ArgumentBlock& block) const;
  void add(Facts facts, LoadedEntry code);

 private:
  struct Row {
    std::vector<std::uint64_t> facts;
    LoadedEntry code;
  };
  enum class Tier : std::uint8_t { exact, unfixed, general };

  Tier open_tier() const;
  bool same_views(const Row& row, Facts facts) const;

  std::span<const Slot> slots_;
  std::size_t exact_limit_;
  std::size_t unfixed_limit_ = 0;
  std::vector<Row> exact_;
  std::vector<Row> unfixed_;
  std::array<std::optional<LoadedEntry>, 2> general_;  ///< For plain launches, and listed ones.
};

}  // namespace kiln::detail

#include "core/launch/variant_table.hpp"

#include <algorithm>

namespace kiln::detail {
namespace {

bool is_listed(Facts facts) { return (facts.back() & kListed) != 0; }

}  // namespace

VariantTable::VariantTable(std::span<const Slot> slots, std::size_t limit)
    : slots_(slots), exact_limit_(limit) {
  const auto can_be_fixed = [](const Slot& slot) {
    return slot.kind == ParameterKind::constant || slot.kind == ParameterKind::field;
  };
  if (std::ranges::any_of(slots, can_be_fixed)) unfixed_limit_ = (limit + 3) / 4;
}

VariantTable::Tier VariantTable::open_tier() const {
  if (exact_.size() < exact_limit_) return Tier::exact;
  return unfixed_.size() < unfixed_limit_ ? Tier::unfixed : Tier::general;
}

bool VariantTable::same_views(const Row& row, Facts facts) const {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    const std::uint64_t differing = (row.facts[slot] ^ facts[slot]) & (kUnitStride | kUnaliased);
    if (differing != 0 && slots_[slot].is_window()) return false;
  }
  return ((row.facts.back() ^ facts.back()) & kFlags) == 0;
}

std::optional<LoadedEntry> VariantTable::find(Facts facts) const {
  for (const Row& row : exact_) {
    if (std::ranges::equal(facts, row.facts)) return row.code;
  }
  for (const Row& row : unfixed_) {
    if (same_views(row, facts)) return row.code;
  }
  return general_[is_listed(facts)];
}

Variant VariantTable::variant_for(const ArgumentBlock& block) const {
  const Facts facts = block.facts();
  const Tier tier = open_tier();
  Variant variant{.listed = is_listed(facts)};
  if (tier == Tier::general) return variant;
  variant.narrow = (facts.back() & kNarrow) != 0;
  variant.aligned = (facts.back() & kAligned) != 0;
  variant.slots.resize(slots_.size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    Assumptions& assumed = variant.slots[slot];
    if (slots_[slot].is_window()) {
      assumed.unit_stride = (facts[slot] & kUnitStride) != 0;
      assumed.unaliased = (facts[slot] & kUnaliased) != 0;
    } else if (slots_[slot].kind == ParameterKind::constant && tier == Tier::exact) {
      assumed.fixed = true;
      assumed.value = facts[slot];
    }
  }
  if (tier == Tier::exact) block.fix_fields(variant);
  return variant;
}

void VariantTable::add(Facts facts, LoadedEntry code) {
  const Tier tier = open_tier();
  if (tier == Tier::general) {
    general_[is_listed(facts)] = code;
  } else {
    (tier == Tier::exact ? exact_ : unfixed_).push_back({{facts.begin(), facts.end()}, code});
  }
}

}  // namespace kiln::detail

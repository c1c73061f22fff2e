#include "core/launch/variant_table.hpp"

#include <algorithm>

namespace kiln::detail {

VariantTable::VariantTable(std::span<const Slot> slots, std::size_t limit)
    : slots_(slots), exact_limit_(limit) {
  if (std::ranges::find(slots, ParameterKind::constant, &Slot::kind) != slots.end()) {
    unfixed_limit_ = (limit + 3) / 4;
  }
}

VariantTable::Tier VariantTable::open_tier() const {
  if (exact_.size() < exact_limit_) return Tier::exact;
  return unfixed_.size() < unfixed_limit_ ? Tier::unfixed : Tier::general;
}

bool VariantTable::same_views(const Row& row, Facts facts) const {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (row.facts[slot] != facts[slot] && slots_[slot].kind == ParameterKind::view) return false;
  }
  return facts.size() == slots_.size() || row.facts.back() == facts.back();
}

std::optional<LoadedEntry> VariantTable::find(Facts facts) const {
  for (const Row& row : exact_) {
    if (std::ranges::equal(facts, row.facts)) return row.code;
  }
  for (const Row& row : unfixed_) {
    if (same_views(row, facts)) return row.code;
  }
  return general_;
}

Variant VariantTable::variant_for(Facts facts) const {
  const Tier tier = open_tier();
  Variant variant;
  if (tier == Tier::general) return variant;
  const std::uint64_t launch = facts.size() > slots_.size() ? facts.back() : 0;
  variant.narrow = (launch & kNarrow) != 0;
  variant.aligned = (launch & kAligned) != 0;
  variant.slots.resize(slots_.size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    Assumptions& assumed = variant.slots[slot];
    if (slots_[slot].kind == ParameterKind::view) {
      assumed.unit_stride = (facts[slot] & kUnitStride) != 0;
      assumed.unaliased = (facts[slot] & kUnaliased) != 0;
    } else if (slots_[slot].kind == ParameterKind::constant && tier == Tier::exact) {
      assumed.fixed = true;
      assumed.value = facts[slot];
    }
  }
  return variant;
}

void VariantTable::add(Facts facts, LoadedEntry code) {
  const Tier tier = open_tier();
  if (tier == Tier::general) {
    general_ = code;
  } else {
    (tier == Tier::exact ? exact_ : unfixed_).push_back({{facts.begin(), facts.end()}, code});
  }
}

}  // namespace kiln::detail

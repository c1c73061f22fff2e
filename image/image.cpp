#include <kiln/image.hpp>

namespace kiln {

std::string Target::to_string() const {
  std::string text = name;
  for (const std::string& feature : features) text += "+" + feature;
  return text;
}

bool Variant::serves(const Variant& facts) const {
  if ((narrow && !facts.narrow) || (aligned && !facts.aligned)) return false;
  if (listed != facts.listed || (box.rank() != 0 && box != facts.box)) return false;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    const Assumptions& assumed = slots[slot];
    const Assumptions fact = slot < facts.slots.size() ? facts.slots[slot] : Assumptions{};
    if ((assumed.unit_stride && !fact.unit_stride) || (assumed.unaliased && !fact.unaliased) ||
        (assumed.fixed && (!fact.fixed || fact.value != assumed.value)) ||
        (!assumed.layout.empty() && assumed.layout != fact.layout) ||
        (assumed.tiled && !fact.tiled)) {
      return false;
    }
  }
  return true;
}

}  // namespace kiln

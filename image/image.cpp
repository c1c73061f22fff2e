#include <kiln/image.hpp>

namespace kiln {

std::string Target::to_string() const {
  std::string text = name;
  for (const std::string& feature : features) text += "+" + feature;
  return text;
}

bool Variant::serves(const Variant& facts) const {
  if ((narrow && !facts.narrow) || (aligned && !facts.aligned)) return false;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    const Assumptions& assumed = slots[slot];
    const Assumptions fact = slot < facts.slots.size() ? facts.slots[slot] : Assumptions{};
    if ((assumed.unit_stride && !fact.unit_stride) || (assumed.unaliased && !fact.unaliased) ||
        (assumed.fixed && (!fact.fixed || fact.value != assumed.value))) {
      return false;
    }
  }
  return true;
}

}  // namespace kiln

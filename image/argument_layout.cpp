#include "image/argument_layout.hpp"

#include <algorithm>
#include <kiln/kernel/abi.hpp>

#include "platform/fail.hpp"

namespace kiln {
namespace {

std::uint64_t slot_bytes(const Parameter& parameter) {
  if (parameter.kind == ParameterKind::value || parameter.kind == ParameterKind::constant) {
    return (parameter.element.size() + kWord - 1) / kWord * kWord;
  }
  if (parameter.kind == ParameterKind::field) return kWord * kFieldWords;
  return kWord * (1 + (2 * static_cast<std::uint64_t>(parameter.rank)));
}

void add_slots(const std::vector<Parameter>& parameters, const std::string& prefix,
               std::vector<Slot>& slots, std::uint64_t& size) {
  for (const Parameter& parameter : parameters) {
    const bool dotted = !prefix.empty() && !parameter.name.starts_with('[');
    const std::string path = prefix + (dotted ? "." : "") + parameter.name;
    if (parameter.kind == ParameterKind::pack) {
      add_slots(parameter.members, path, slots, size);
      continue;
    }
    slots.push_back({path, parameter.kind, parameter.element, parameter.rank, parameter.writable,
                     static_cast<std::uint32_t>(size), parameter.activates, parameter.deactivates});
    size += slot_bytes(parameter);
  }
}

}  // namespace

std::uint64_t Slot::gained_alignment() const {
  constexpr std::uint64_t kWidestAccess = 16;
  const std::uint64_t sizes = element.size() | kWidestAccess;
  const std::uint64_t alignment = sizes & (~sizes + 1);
  return kind == ParameterKind::view && alignment > element.scalar.alignment ? alignment : 0;
}

bool ArgumentLayout::gains_from_alignment() const {
  return std::ranges::any_of(slots, &Slot::gained_alignment);
}

ArgumentLayout lay_out_arguments(const Signature& signature) {
  ArgumentLayout layout;
  std::uint64_t size = sizeof(device_abi::LaunchHeader);
  add_slots(signature.parameters, "", layout.slots, size);
  if (signature.result) {
    layout.result_offset = static_cast<std::uint32_t>(size);
    size += kWord;
  }
  if (signature.has_group()) {
    layout.range_offset = static_cast<std::uint32_t>(size);
    size += 2 * kWord * static_cast<std::uint64_t>(signature.index_rank);
  }
  if (size > kMaxArgumentBytes) {
    fail(ErrorCode::invalid_argument,
         "the arguments of kernel '{}' take {} bytes, and the limit is {}; pass large values in a "
         "tensor",
         signature.name, size, kMaxArgumentBytes);
  }
  layout.size = static_cast<std::uint32_t>(size);
  return layout;
}

}  // namespace kiln

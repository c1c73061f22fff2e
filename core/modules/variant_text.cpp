#include "core/modules/variant_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <kiln/module_file.hpp>
#include <optional>

#include "core/modules/kernel_names.hpp"
#include "image/value_text.hpp"
#include "platform/fail.hpp"
#include "platform/numbers.hpp"

namespace kiln {
namespace {

std::string_view trim(std::string_view text) { return value_text::trim(text, " "); }

using platform::parse_number;

unsigned unused_bits(const DataType& type) { return 64 - (8 * type.size); }

std::int64_t sign_extend(std::uint64_t bits, const DataType& type) {
  return static_cast<std::int64_t>(bits << unused_bits(type)) >> unused_bits(type);
}

// The bytes of the value, zero-extended; nothing if `type` cannot hold it.
std::optional<std::uint64_t> parse_constant(std::string_view text, const DataType& type) {
  const std::uint64_t mask = ~std::uint64_t{0} >> unused_bits(type);
  if (type.kind == TypeKind::boolean) {
    if (text == "true" || text == "1") return 1;
    if (text == "false" || text == "0") return 0;
  } else if (type.kind == TypeKind::unsigned_int) {
    if (const auto value = parse_number<std::uint64_t>(text); value && *value <= mask) return value;
  } else if (type.kind == TypeKind::signed_int) {
    const auto value = parse_number<std::int64_t>(text);
    const std::uint64_t bits = static_cast<std::uint64_t>(value.value_or(0)) & mask;
    if (value == sign_extend(bits, type)) return bits;
  } else if (const auto value = parse_number<double>(text)) {
    if (type.size == sizeof(double)) return std::bit_cast<std::uint64_t>(*value);
    const auto narrow = static_cast<float>(*value);
    if (type.size == sizeof(float) && std::isinf(narrow) == std::isinf(*value)) {
      return std::bit_cast<std::uint32_t>(narrow);
    }
  }
  return std::nullopt;
}

std::string format_constant(std::uint64_t bits, const DataType& type) {
  if (type.kind == TypeKind::boolean) return bits != 0 ? "true" : "false";
  if (type.kind == TypeKind::signed_int) return std::to_string(sign_extend(bits, type));
  if (type.kind != TypeKind::floating) return std::to_string(bits);
  if (type.size == sizeof(double)) return fmt::format("{}", std::bit_cast<double>(bits));
  return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
}

void append(std::string& list, std::string_view separator, const std::string& item) {
  if (!list.empty()) list += separator;
  list += item;
}

std::size_t find_constant(std::span<const Slot> slots, std::string_view path) {
  std::string constants;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (slots[index].kind != ParameterKind::constant) continue;
    if (slots[index].path == path) return index;
    append(constants, ", ", slots[index].path);
  }
  fail(ErrorCode::invalid_argument, "'{}' is not a Const parameter; the kernel has {}", path,
       constants.empty() ? "none" : constants);
}

void fix_constant(std::string_view assignment, std::span<const Slot> slots, Variant& variant) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    fail(ErrorCode::invalid_argument, "'{}' is not NAME=VALUE", assignment);
  }
  const std::size_t index = find_constant(slots, trim(assignment.substr(0, equals)));
  const Slot& slot = slots[index];
  if (variant.slots[index].fixed) {
    fail(ErrorCode::invalid_argument, "'{}' is given twice", slot.path);
  }
  const std::string_view text = trim(assignment.substr(equals + 1));
  const std::optional<std::uint64_t> value = parse_constant(text, slot.element.scalar);
  if (!value) {
    fail(ErrorCode::invalid_argument, "'{}' has type {}, which cannot hold '{}'", slot.path,
         slot.element.to_string(), text);
  }
  variant.slots[index] = {.fixed = true, .value = *value};
}

}  // namespace

Specialization parse_specialization(std::string_view text, std::span<const KernelInfo> kernels,
                                    std::string_view module_name) {
  try {
    const std::size_t colon = text.find_last_of(':');
    if (colon == std::string_view::npos || colon == 0 || text[colon - 1] == ':') {
      fail(ErrorCode::invalid_argument, "write KERNEL:NAME=VALUE, as in smooth:r=2");
    }
    Specialization result{find_kernel(kernels, text.substr(0, colon), module_name), {}};
    const std::vector<Slot> slots = lay_out_arguments(kernels[result.kernel].signature).slots;
    result.variant.slots.resize(slots.size());
    for (std::size_t begin = colon + 1; begin <= text.size();) {
      const std::size_t end = std::min(text.find(',', begin), text.size());
      fix_constant(text.substr(begin, end - begin), slots, result.variant);
      begin = end + 1;
    }
    return result;
  } catch (const Error& error) {
    fail(error.code(), "cannot specialise '{}': {}", text, error.what());
  }
}

std::string describe_variant(const Signature& kernel, const Variant& variant) {
  const std::vector<Slot> slots = lay_out_arguments(kernel).slots;
  std::string text;
  std::string unit_stride;
  std::string unaliased;
  std::string layouts;
  for (std::size_t index = 0; index < std::min(slots.size(), variant.slots.size()); ++index) {
    const Slot& slot = slots[index];
    const Assumptions& assumed = variant.slots[index];
    if (assumed.fixed && slot.kind == ParameterKind::constant) {
      append(text, ", ", slot.path + "=" + format_constant(assumed.value, slot.element.scalar));
    }
    if (assumed.unit_stride) append(unit_stride, ", ", slot.path);
    if (assumed.unaliased) append(unaliased, ", ", slot.path);
    if (!assumed.layout.empty()) append(layouts, ", ", slot.path);
  }
  if (!layouts.empty()) append(text, "; ", "fixed layout: " + layouts);
  if (!unit_stride.empty()) append(text, "; ", "unit stride: " + unit_stride);
  if (!unaliased.empty()) append(text, "; ", "unaliased: " + unaliased);
  if (variant.narrow) append(text, "; ", "32-bit indices");
  if (variant.aligned) append(text, "; ", "aligned elements");
  if (text.empty()) text = "general";
  if (variant.listed) text += "; over active cells";
  if (variant.box.rank() != 0) text += " in boxes of " + variant.box.to_string();
  return text;
}

}  // namespace kiln

// What must hold of a module before the runtime sizes, indexes or formats anything by it.
#include <algorithm>
#include <array>
#include <bit>
#include <kiln/kernel/abi.hpp>
#include <map>
#include <string_view>

#include "image/module_file.hpp"
#include "platform/fail.hpp"

namespace kiln {
namespace {

constexpr std::uint64_t kMaxElementBytes = std::uint64_t{1} << 30U;
constexpr std::size_t kMaxSlots = kMaxArgumentBytes / sizeof(std::uint64_t);

void require(bool holds, std::string_view otherwise) {
  if (!holds) fail(ErrorCode::invalid_file, "{}", otherwise);
}

bool is_valid(const DataType& type) {
  if (!std::has_single_bit(type.alignment) || type.size == 0 || type.size % type.alignment != 0) {
    return false;
  }
  if (type.kind == TypeKind::structure) return true;
  if (type.kind > TypeKind::structure || type != DataType::scalar(type.kind, type.size)) {
    return false;
  }
  if (type.kind == TypeKind::boolean) return type.size == 1;
  return type.size <= 8 && (type.kind != TypeKind::floating || type.size >= 2);
}

bool is_lane_count(int lanes) {
  return lanes == 1 || lanes == 4 || lanes == 8 || lanes == 16 || lanes == 32;
}

void check_element(const ElementType& element) {
  require(is_valid(element.scalar), "a type has an impossible kind, size or alignment");
  std::uint64_t bytes = element.scalar.size;
  for (const std::int64_t extent : element.shape) {
    require(extent > 0, "a Vec or Mat has no elements");
    require(static_cast<std::uint64_t>(extent) <= kMaxElementBytes / bytes, "a type is too large");
    bytes *= static_cast<std::uint64_t>(extent);
  }
  require(bytes <= kMaxElementBytes, "a type is too large");
}

void check_slot(const Parameter& parameter) {
  check_element(parameter.element);
  require(parameter.members.empty(), "a parameter that is no pack has members");
  const bool is_field = parameter.kind == ParameterKind::field;
  const bool is_window = is_field || parameter.kind == ParameterKind::view;
  require((is_field && parameter.writable) || !(parameter.activates || parameter.deactivates),
          "a parameter that is no writable field changes what is active");
  require(
      parameter.rank >= int{is_field} && parameter.rank <= (is_window ? device_abi::kMaxRank : 0),
      "a parameter has an impossible rank");
  const bool numbers = parameter.element.scalar.kind != TypeKind::structure;
  if (parameter.kind == ParameterKind::constant) {
    require(numbers && parameter.element.shape.rank() == 0, "a Const is not a scalar");
  } else if (parameter.kind != ParameterKind::value && !is_window) {
    require(numbers, "a reduction is over structs");
  }
}

void check_parameters(const std::vector<Parameter>& parameters, int depth, std::size_t& slots) {
  require(depth <= kMaxPackDepth, "its packs nest too deep");
  for (const Parameter& parameter : parameters) {
    require(parameter.name.size() <= kMaxParameterNameBytes, "a parameter's name is too long");
    require(parameter.kind <= ParameterKind::field, "a parameter has an unknown kind");
    if (parameter.kind == ParameterKind::pack) {
      check_parameters(parameter.members, depth + 1, slots);
    } else {
      check_slot(parameter);
      require(++slots <= kMaxSlots, "it has too many parameters");
    }
  }
}

void check_site(const Site& site) {
  static constexpr std::array<std::uint64_t, device_abi::kMaxReportWords> kWords{};
  require(site.word_count() <= kWords.size(), "an assert or print has too many values");
  try {
    format_site(site, kWords, {});
  } catch (const Error& error) {
    fail(ErrorCode::invalid_file, "the format of an assert or print is wrong: {}", error.what());
  }
}

// Returns its items, or 0 if there is none.
std::uint32_t check_group(const Signature& signature) {
  if (!signature.has_group()) {
    require(signature.shared_bytes.empty(), "it has shared memory, but no group");
    return 0;
  }
  require(signature.group.rank() == signature.index_rank &&
              signature.index_rank <= device_abi::kMaxGroupRank,
          "its group has an impossible rank");
  std::int64_t items = 1;
  for (const std::int64_t extent : signature.group) {
    require(extent >= 1 && extent <= device_abi::kMaxGroupItems / items,
            "its group has an impossible size");
    items *= extent;
  }
  for (const std::uint64_t bytes : signature.shared_bytes) {
    require(bytes >= 1 && bytes <= kMaxElementBytes, "a Shared array has an impossible size");
  }
  return static_cast<std::uint32_t>(items);
}

// What a kernel's entries must agree with.
struct KernelFacts {
  std::vector<ParameterKind> slot_kinds;
  std::uint32_t group_items = 0;
};

KernelFacts check_kernel(const KernelInfo& kernel) {
  const Signature& signature = kernel.signature;
  require(!signature.name.empty(), "it has no name");
  require(signature.index_rank >= 0 && signature.index_rank <= device_abi::kMaxRank,
          "its index has an impossible rank");
  std::size_t slot_count = 0;
  check_parameters(signature.parameters, 0, slot_count);
  if (signature.result) {
    require(signature.index_rank == 0, "it has both an index and a result");
    check_element(*signature.result);
  }
  for (const Site& site : kernel.sites) check_site(site);

  KernelFacts facts{.group_items = check_group(signature)};
  facts.slot_kinds.reserve(slot_count);
  for (const Slot& slot : lay_out_arguments(signature).slots) facts.slot_kinds.push_back(slot.kind);
  return facts;
}

void check_entry(const Entry& entry, const KernelFacts& kernel) {
  const std::vector<ParameterKind>& kinds = kernel.slot_kinds;
  require(entry.group_items == kernel.group_items, "an entry's group is not its kernel's");
  require(!entry.symbol.empty(), "an entry has no symbol");
  require(is_lane_count(entry.lanes), "an entry has an impossible number of lanes");
  require(entry.partial_bytes % sizeof(std::uint64_t) == 0,
          "an entry's partial results are not whole words");
  const std::vector<Assumptions>& slots = entry.variant.slots;
  require(slots.empty() || slots.size() == kinds.size(),
          "a variant does not have one slot for each argument");
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    const Assumptions& assumed = slots[slot];
    const bool is_view = kinds[slot] == ParameterKind::view;
    const bool is_field = kinds[slot] == ParameterKind::field;
    require((!assumed.fixed || kinds[slot] == ParameterKind::constant) &&
                (!assumed.unit_stride || is_view) && (!assumed.unaliased || is_view || is_field) &&
                ((assumed.layout.empty() && !assumed.tiled) || is_field),
            "a variant assumes what cannot hold of an argument");
  }
}

template <class Check>
void in_kernel(const std::string& name, const Check& check) {
  try {
    check();
  } catch (const Error& error) {
    fail(ErrorCode::invalid_file, "in kernel '{}': {}", name, error.what());
  }
}

}  // namespace

void validate_module(const ModuleContents& contents) {
  require(contents.options.lanes == 0 || is_lane_count(contents.options.lanes),
          "its options ask for an impossible number of lanes");
  std::map<std::string_view, KernelFacts> kernels;
  for (const KernelInfo& kernel : contents.kernels) {
    in_kernel(kernel.signature.name, [&] {
      require(kernels.emplace(kernel.signature.name, check_kernel(kernel)).second,
              "another kernel has the same name");
    });
  }
  for (const Image& image : contents.images) {
    require(!image.target.name.empty(), "an image has no target");
    require(!image.code.empty(), "an image has no code");
    for (const Entry& entry : image.entries) {
      in_kernel(entry.kernel, [&] {
        const auto kernel = kernels.find(entry.kernel);
        require(kernel != kernels.end(), "an image has code for it, but it has no signature");
        check_entry(entry, kernel->second);
      });
    }
  }
}

}  // namespace kiln

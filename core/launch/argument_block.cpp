#include "core/launch/argument_block.hpp"

#include <algorithm>
#include <kiln/kernel/abi.hpp>
#include <utility>

#include "core/field/field_state.hpp"
#include "core/launch/conversion.hpp"
#include "core/tensor/storage.hpp"
#include "image/leaves.hpp"
#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

// For the result buffer, the return value, and a list and its count.
constexpr std::size_t kExtraBindings = 4;

std::size_t most_bindings(const ArgumentLayout& layout) {
  return (layout.slots.size() * kFieldWords) + kExtraBindings;
}

std::string range_text(const Range& range) {
  return fmt::format("{} to {}", range.begin().to_string(), range.end().to_string());
}

// Such as "a tensor of float32[*, *, 3]".
std::string tensor_pattern(const Parameter& parameter) {
  std::string axes;
  for (int axis = 0; axis < parameter.rank; ++axis) axes += axes.empty() ? "*" : ", *";
  for (const std::int64_t extent : parameter.element.shape) {
    axes += fmt::format("{}{}", axes.empty() ? "" : ", ", extent);
  }
  return fmt::format("a {}tensor of {}[{}]", parameter.writable ? "writable " : "",
                     parameter.element.scalar.to_string(), axes);
}

}  // namespace

std::string ArgumentBlock::Path::to_string() const {
  std::string text;
  for (const Path* path = this; path != nullptr; path = path->outer) {
    const bool dotted = path->outer != nullptr && !path->parameter.name.starts_with('[');
    text.insert(0, (dotted ? "." : "") + path->parameter.name);
  }
  return text;
}

std::size_t ArgumentBlock::scratch_bytes(const ArgumentLayout& layout) {
  return layout.size + kWord + (layout.slots.size() * (kWord + sizeof(Reach))) +
         (most_bindings(layout) * sizeof(Binding));
}

ArgumentBlock::ArgumentBlock(const ExecutorState& executor, const Signature& signature,
                             const ArgumentLayout& layout, void* scratch, const Range& range,
                             std::span<const Argument> arguments, const LaunchList* list,
                             bool any_field)
    : executor_(executor),
      signature_(signature),
      layout_(layout),
      words_(static_cast<std::uint64_t*>(scratch)),
      facts_(words_ + (layout.size / kWord)),
      bindings_(reinterpret_cast<Binding*>(facts_ + layout.slots.size() + 1)),
      reaches_(reinterpret_cast<Reach*>(bindings_ + most_bindings(layout))),
      list_(list),
      any_field_(any_field) {
  std::fill(words_, facts_ + layout.slots.size() + 1, 0);
  set_range(range);
  if (list != nullptr) add_list();
  if (arguments.size() != signature.parameters.size()) {
    fail(ErrorCode::invalid_argument, "kernel '{}' takes {} argument{}, but was given {}: {}",
         signature.name, signature.parameters.size(), signature.parameters.size() == 1 ? "" : "s",
         arguments.size(), signature.to_string());
  }
  add_all(signature.parameters, arguments, nullptr);
  find_overlaps();
  if (count_tensor() != nullptr) check_count_stays();
}

void ArgumentBlock::set_range(const Range& range) {
  const int rank = signature_.index_rank;
  if (range.begin().rank() != range.rank()) {
    fail(ErrorCode::invalid_argument, "kernel '{}': the ends of the range {} differ in rank",
         signature_.name, range_text(range));
  }
  if (range.rank() != rank) {
    fail(ErrorCode::invalid_argument, "kernel '{}' expects {}, but was given a range of rank {}",
         signature_.name,
         rank == 0 ? "the range {}, as it has no index" : fmt::format("a range of rank {}", rank),
         range.rank());
  }

  std::uint64_t* origins = words_ + (offsetof(device_abi::LaunchHeader, origin) / kWord);
  std::uint64_t* extents = words_ + (offsetof(device_abi::LaunchHeader, extent) / kWord);
  std::fill_n(extents, device_abi::kMaxRank, 1);
  std::int64_t items = 1;
  bool overflows = false;
  for (int axis = 0; axis < rank; ++axis) {
    if (range.end()[axis] < range.begin()[axis]) {
      fail(ErrorCode::invalid_argument,
           "kernel '{}': the range {} has a negative extent on axis {}", signature_.name,
           range_text(range), axis);
    }
    std::int64_t extent = 0;
    overflows |= __builtin_sub_overflow(range.end()[axis], range.begin()[axis], &extent);
    overflows |= __builtin_mul_overflow(items, extent, &items);
    origins[axis] = static_cast<std::uint64_t>(range.begin()[axis]);
    extents[axis] = static_cast<std::uint64_t>(extent);
  }
  if (overflows && std::find(extents, extents + rank, 0) == extents + rank) {
    fail(ErrorCode::invalid_argument, "kernel '{}': the range {} has 2^63 items or more",
         signature_.name, range_text(range));
  }
  items_ = static_cast<std::uint64_t>(items);
  if (signature_.has_group()) count_groups(range);
}

void ArgumentBlock::count_groups(const Range& range) {
  std::uint64_t* origins = words_ + (offsetof(device_abi::LaunchHeader, origin) / kWord);
  std::uint64_t* extents = words_ + (offsetof(device_abi::LaunchHeader, extent) / kWord);
  std::uint64_t* ends = words_ + (layout_.range_offset / kWord);
  for (int axis = 0; axis < range.rank(); ++axis) {
    const auto items = static_cast<std::uint64_t>(signature_.group[axis]);
    if (range.end()[axis] > INT64_MAX - signature_.group[axis]) {
      fail(ErrorCode::invalid_argument,
           "kernel '{}': the range {} ends too near 2^63 to be rounded up to whole groups",
           signature_.name, range_text(range));
    }
    ends[axis] = std::exchange(origins[axis], 0);
    ends[range.rank() + axis] = static_cast<std::uint64_t>(range.end()[axis]);
    extents[axis] = (extents[axis] + items - 1) / items;
  }
}

void ArgumentBlock::add_all(const std::vector<Parameter>& parameters,
                            std::span<const Argument> arguments, const Path* outer) {
  const Argument* argument = arguments.data();
  for (const Parameter& parameter : parameters) {
    const Path path{parameter, outer};
    if (parameter.kind == ParameterKind::pack) {
      if (argument->kind() != Argument::Kind::pack ||
          argument->members().size() != parameter.members.size()) {
        refuse(path, *argument);
      }
      add_all(parameter.members, argument->members(), &path);
    } else if (takes_value(parameter.kind)) {
      add_value(path, *argument);
    } else if (parameter.kind == ParameterKind::field) {
      add_field(path, *argument);
    } else {
      add_tensor(path, *argument);
    }
    ++argument;
  }
}

void ArgumentBlock::add_value(const Path& path, const Argument& argument) {
  const Parameter& parameter = path.parameter;
  std::uint64_t* words = words_ + (layout_.slots[slot_].offset / kWord);
  if (!convert_value(argument, parameter.element, reinterpret_cast<std::byte*>(words))) {
    const bool is_bytes = argument.kind() == Argument::Kind::bytes;
    refuse(
        path, argument,
        is_bytes ? struct_difference(parameter.element.scalar, argument.bytes_type().scalar) : "");
  }
  if (parameter.kind == ParameterKind::constant) facts_[slot_] = *words;
  ++slot_;
}

void ArgumentBlock::check_tensor(const Path& path, const Argument& argument) const {
  const Parameter& parameter = path.parameter;
  if (argument.kind() != Argument::Kind::tensor || !argument.tensor()) refuse(path, argument);
  const Tensor& tensor = argument.tensor();
  if (&Access::storage(tensor)->executor() != &executor_) {
    refuse(path, argument, " that belongs to another executor");
  }
  if (!tensor.dtype().matches(parameter.element.scalar)) {
    refuse(path, argument, struct_difference(parameter.element.scalar, tensor.dtype()));
  }
  const Shape& inner = parameter.element.shape;
  if (tensor.rank() != parameter.rank + inner.rank() ||
      (parameter.writable && tensor.is_read_only())) {
    refuse(path, argument);
  }
  if (inner.rank() == 0) return;
  if (!ends_with(tensor.shape(), inner)) refuse(path, argument);
  if (!is_row_major(tensor.shape(), tensor.strides(), parameter.rank)) {
    refuse(path, argument,
           fmt::format(" with strides {}, in which the parts of an element are not adjacent",
                       tensor.strides().to_string()));
  }
}

void ArgumentBlock::add_tensor(const Path& path, const Argument& argument) {
  check_tensor(path, argument);
  const Parameter& parameter = path.parameter;
  const Tensor& tensor = argument.tensor();
  const std::uint32_t offset = layout_.slots[slot_].offset;
  bind(offset, location_of(tensor));
  reaches_[reach_count_++] = {&tensor, nullptr, interval_of(tensor), slot_, parameter.writable};

  if (parameter.kind == ParameterKind::view) {
    const int rank = parameter.rank;
    std::uint64_t* extents = words_ + (offset / kWord) + 1;
    std::uint64_t* strides = extents + rank;
    for (int axis = 0; axis < rank; ++axis) {
      extents[axis] = static_cast<std::uint64_t>(tensor.shape()[axis]);
      strides[axis] = static_cast<std::uint64_t>(tensor.strides()[axis]) * tensor.dtype().size;
    }
    // An axis that is never stepped along can claim any stride, and so needs no other variant.
    const std::uint64_t element_bytes = parameter.element.size();
    if (rank > 0 && extents[rank - 1] <= 1) strides[rank - 1] = element_bytes;
    const bool unit_stride = rank == 0 || strides[rank - 1] == element_bytes;
    facts_[slot_] = kUnaliased | (unit_stride ? kUnitStride : 0);
  }
  ++slot_;
}

void ArgumentBlock::add_field(const Path& path, const Argument& argument) {
  const Parameter& parameter = path.parameter;
  if (argument.kind() != Argument::Kind::field || !argument.field()) refuse(path, argument);
  FieldState& field = *Access::state(argument.field());
  if (&field.executor() != &executor_) refuse(path, argument, " that belongs to another executor");
  const FieldPlan& plan = field.plan();
  const ElementType& type = plan.type();
  if (!any_field_ &&
      (!type.scalar.matches(parameter.element.scalar) || type.shape != parameter.element.shape ||
       plan.layout().rank() != parameter.rank)) {
    refuse(path, argument, struct_difference(parameter.element.scalar, type.scalar));
  }
  const FieldMemory& memory = field.memory();
  const std::uint32_t offset = layout_.slots[slot_].offset;
  bind(offset, memory.state());
  bind(offset + kWord, memory.places());
  bind(offset + (2 * kWord), memory.layout());
  reaches_[reach_count_++] = {
      nullptr, &field, {memory.address(), memory.address() + 1}, slot_, parameter.writable};

  const bool tiled =
      listed_field() != nullptr && plan.is_tiled_by(list_->field->plan(), *list_->boxes);
  facts_[slot_++] = (any_field_ ? 0 : plan.digest() & ~kFlags) | kUnaliased | (tiled ? kTiled : 0);
}

void ArgumentBlock::add_list() {
  constexpr std::uint32_t kOrigins = offsetof(device_abi::LaunchHeader, origin);
  bind(kOrigins + (device_abi::kCountOrigin * kWord), list_->count.location);
  if (list_->entries) bind(kOrigins + (device_abi::kListOrigin * kWord), *list_->entries);
  std::uint64_t digest = 0;
  if (list_->boxes != nullptr) {
    const Shape& box = list_->boxes->extents;
    digest = std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(box.begin()), box.rank() * kWord});
  }
  facts().back() = (digest & ~kFlags) | kListed;
}

void ArgumentBlock::fix_fields(Variant& variant) const {
  if (list_ != nullptr && list_->boxes != nullptr) variant.box = list_->boxes->extents;
  for (const Reach& reach : reaches()) {
    if (reach.field == nullptr || any_field_) continue;
    variant.slots[reach.slot].layout = reach.field->plan().words();
    variant.slots[reach.slot].tiled = (facts_[reach.slot] & kTiled) != 0;
  }
}

void ArgumentBlock::find_overlaps() {
  for (std::size_t i = 1; i < reach_count_; ++i) {
    const Reach& first = reaches_[i];
    for (const Reach& second : std::span(reaches_, i)) {
      if ((first.writable || second.writable) && first.bytes.overlaps(second.bytes)) {
        facts_[first.slot] &= ~kUnaliased;
        facts_[second.slot] &= ~kUnaliased;
      }
    }
  }
}

// A GPU's threads each read the count when they start, which can be after others have ended.
void ArgumentBlock::check_count_stays() const {
  for (const Reach& reach : reaches()) {
    if (reach.writable && reach.bytes.overlaps(interval_of(*count_tensor()))) {
      fail(ErrorCode::invalid_argument,
           "kernel '{}' can write the count of its range, through '{}'; give the range a copy",
           signature_.name, slot(reach).path);
    }
  }
}

void ArgumentBlock::add_gpu_facts() {
  constexpr unsigned kNarrowBits = 31;
  const std::uint64_t* origins = words_ + (offsetof(device_abi::LaunchHeader, origin) / kWord);
  const std::uint64_t* extents = words_ + (offsetof(device_abi::LaunchHeader, extent) / kWord);
  std::uint64_t bits = 0;  // A negative number sets the highest.
  for (int axis = 0; axis < signature_.index_rank; ++axis) {
    std::uint64_t origin = origins[axis];
    std::uint64_t extent = extents[axis];
    if (signature_.has_group()) {
      origin = words_[(layout_.range_offset / kWord) + static_cast<std::size_t>(axis)];
      extent *= static_cast<std::uint64_t>(signature_.group[axis]);
    }
    bits |= origin | (origin + extent);
  }
  std::uint64_t alignments = 0;
  std::uint64_t misplaced = 0;
  for (const Reach& reach : reaches()) {
    if (reach.field != nullptr) continue;
    const Slot& slot = layout_.slots[reach.slot];
    const std::uint64_t* words = words_ + (slot.offset / kWord);
    bits |= reach.bytes.end - reach.bytes.begin;
    for (int word = 1; word <= 2 * slot.rank; ++word) bits |= words[word];

    const std::uint64_t alignment = slot.gained_alignment();
    if (alignment == 0) continue;
    alignments |= alignment;
    misplaced |= address_of(*reach.tensor) % alignment;
    for (int axis = 0; axis < slot.rank; ++axis)
      misplaced |= words[1 + slot.rank + axis] % alignment;
  }
  // Only narrow launches are told apart by their alignment, which keeps variants few.
  const std::uint64_t narrow_facts = kNarrow | (alignments != 0 && misplaced == 0 ? kAligned : 0);
  facts().back() |= (bits >> kNarrowBits) == 0 ? narrow_facts : 0;
}

void ArgumentBlock::refuse(const Path& path, const Argument& argument,
                           std::string_view reason) const {
  const Parameter& parameter = path.parameter;
  std::string expected = parameter.type_name();
  if (parameter.kind == ParameterKind::pack) {
    expected = fmt::format("a pack of {} ({})", parameter.members.size(), expected);
  } else if (parameter.kind == ParameterKind::field) {
    expected = fmt::format("a field of rank {} ({})", parameter.rank, expected);
  } else if (!takes_value(parameter.kind)) {
    expected = fmt::format("{} ({})", tensor_pattern(parameter), expected);
  }
  fail(ErrorCode::invalid_argument, "kernel '{}', parameter '{}': expected {}, but was given {}{}",
       signature_.name, path.to_string(), expected, describe(argument), reason);
}

}  // namespace kiln::detail

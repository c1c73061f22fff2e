// Checks one launch's range and arguments against a signature, and lays them out for the device.
#pragma once

#include <kiln/commands.hpp>
#include <kiln/image.hpp>
#include <kiln/range.hpp>
#include <kiln/tensor.hpp>
#include <span>

#include "core/field/field_plan.hpp"
#include "core/tensor/layout.hpp"
#include "image/argument_layout.hpp"

namespace kiln::detail {

class ExecutorState;
class FieldState;

/// What makes a launch listed.
struct LaunchList {
  ListCount count;
  /// These three are set for a launch over a field's own boxes.
  std::optional<Location> entries;  ///< Of the list's address.
  FieldState* field = nullptr;
  const FieldPlan::Boxes* boxes = nullptr;
  const Tensor* count_tensor = nullptr;  ///< Of a CountedRange.
};

/// What is true of a launch, as one word per slot: a Const's value, a view's flags, or a field's
/// flags under a digest of its layout. One more word has the flags of the whole launch, under a
/// digest of its box. Variant defines them.
using Facts = std::span<std::uint64_t>;
inline constexpr std::uint64_t kUnitStride = 1;
inline constexpr std::uint64_t kUnaliased = 2;
inline constexpr std::uint64_t kTiled = 4;
inline constexpr std::uint64_t kNarrow = 1;
inline constexpr std::uint64_t kAligned = 2;
inline constexpr std::uint64_t kListed = 4;
inline constexpr std::uint64_t kFlags = 7;

/// It allocates nothing, and lives in scratch memory that the caller provides.
class ArgumentBlock {
 public:
  /// The memory that a view, a reduction or a field reaches.
  struct Reach {
    const Tensor* tensor;  ///< Null for a field.
    FieldState* field;
    Interval bytes;
    std::uint32_t slot;
    bool writable;
  };

  static std::size_t scratch_bytes(const ArgumentLayout& layout);

  /// `scratch` is aligned to 8 bytes. Throws invalid_argument for anything that does not fit.
  /// With `any_field`, a field's type and rank are not checked, and no variant fixes its layout.
  ArgumentBlock(const ExecutorState& executor, const Signature& signature,
                const ArgumentLayout& layout, void* scratch, const Range& range,
                std::span<const Argument> arguments, const LaunchList* list, bool any_field);

  /// There is room for the result buffer's binding and the return value's.
  void bind(std::uint32_t offset, Location location) {
    bindings_[binding_count_++] = {offset, location};
  }
  void set_word(std::size_t offset, std::uint64_t value) { words_[offset / 8] = value; }

  void add_gpu_facts();

  std::uint64_t items() const { return items_; }
  Facts facts() const { return {facts_, layout_.slots.size() + 1}; }
  const Slot& slot(const Reach& reach) const { return layout_.slots[reach.slot]; }
  std::optional<ListCount> count() const {
    return list_ != nullptr ? std::optional(list_->count) : std::nullopt;
  }
  FieldState* listed_field() const { return list_ != nullptr ? list_->field : nullptr; }
  const Tensor* count_tensor() const { return list_ != nullptr ? list_->count_tensor : nullptr; }
  /// Adds the layouts and the box of which the facts hold only digests.
  void fix_fields(Variant& variant) const;
  std::span<const Reach> reaches() const { return {reaches_, reach_count_}; }
  std::span<const Binding> bindings() const { return {bindings_, binding_count_}; }
  std::span<const std::byte> bytes() const {
    return {reinterpret_cast<const std::byte*>(words_), layout_.size};
  }

 private:
  /// A parameter and the packs around it.
  struct Path {
    const Parameter& parameter;
    const Path* outer;

    std::string to_string() const;
  };

  void set_range(const Range& range);
  void count_groups(const Range& range);
  void add_all(const std::vector<Parameter>& parameters, std::span<const Argument> arguments,
               const Path* outer);
  void add_value(const Path& path, const Argument& argument);
  void add_tensor(const Path& path, const Argument& argument);
  void add_field(const Path& path, const Argument& argument);
  void add_list();
  void check_tensor(const Path& path, const Argument& argument) const;
  void find_overlaps();
  void check_count_stays() const;

  [[noreturn]] void refuse(const Path& path, const Argument& argument,
                           std::string_view reason = "") const;

  const ExecutorState& executor_;
  const Signature& signature_;
  const ArgumentLayout& layout_;
  std::uint64_t* words_;
  std::uint64_t* facts_;
  Binding* bindings_;
  Reach* reaches_;
  const LaunchList* list_;
  bool any_field_;
  std::size_t binding_count_ = 0;
  std::size_t reach_count_ = 0;
  std::uint32_t slot_ = 0;
  std::uint64_t items_ = 1;
};

}  // namespace kiln::detail

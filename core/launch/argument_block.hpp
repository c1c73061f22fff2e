// Checks one launch's range and arguments against a signature, and lays them out for the device.
#pragma once

#include <kiln/commands.hpp>
#include <kiln/range.hpp>
#include <kiln/tensor.hpp>
#include <span>

#include "core/tensor/layout.hpp"
#include "image/argument_layout.hpp"

namespace kiln::detail {

class ExecutorState;

/// What is true of a launch, as one word per slot: a Const's value, or a view's flags. Where the
/// device has a use for it, one more word has the flags of the whole launch. Variant defines them.
using Facts = std::span<std::uint64_t>;
inline constexpr std::uint64_t kUnitStride = 1;
inline constexpr std::uint64_t kUnaliased = 2;
inline constexpr std::uint64_t kNarrow = 1;
inline constexpr std::uint64_t kAligned = 2;

/// It allocates nothing, and lives in scratch memory that the caller provides.
class ArgumentBlock {
 public:
  /// The memory that a view or a reduction reaches.
  struct Reach {
    const Tensor* tensor;
    Interval bytes;
    std::uint32_t slot;
    bool writable;
  };

  static std::size_t scratch_bytes(const ArgumentLayout& layout);

  /// `scratch` is aligned to 8 bytes. Throws invalid_argument for anything that does not fit.
  ArgumentBlock(const ExecutorState& executor, const Signature& signature,
                const ArgumentLayout& layout, void* scratch, const Range& range,
                std::span<const Argument> arguments);

  /// There is room for the slots' bindings, the result buffer's and the return value's.
  void bind(std::uint32_t offset, Location location) {
    bindings_[binding_count_++] = {offset, location};
  }
  void set_word(std::size_t offset, std::uint64_t value) { words_[offset / 8] = value; }

  void add_launch_facts();

  std::uint64_t items() const { return items_; }
  Facts facts() const { return {facts_, fact_count_}; }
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
  void add_all(const std::vector<Parameter>& parameters, std::span<const Argument> arguments,
               const Path* outer);
  void add_value(const Path& path, const Argument& argument);
  void add_tensor(const Path& path, const Argument& argument);
  void check_tensor(const Path& path, const Argument& argument) const;
  void find_overlaps();

  [[noreturn]] void refuse(const Path& path, const Argument& argument,
                           std::string_view reason = "") const;

  const ExecutorState& executor_;
  const Signature& signature_;
  const ArgumentLayout& layout_;
  std::uint64_t* words_;
  std::uint64_t* facts_;
  Binding* bindings_;
  Reach* reaches_;
  std::size_t fact_count_ = layout_.slots.size();
  std::size_t binding_count_ = 0;
  std::size_t reach_count_ = 0;
  std::uint32_t slot_ = 0;
  std::uint64_t items_ = 1;
};

}  // namespace kiln::detail

#include "core/builtin/builtin_kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/tensor/storage.hpp"

namespace kiln::detail {
namespace {

constexpr std::size_t kStridedRank = 4;
constexpr std::string_view kAlgorithms = "kiln::algorithms::";

// A walk in words, as launches of rank 1 or 4. The host loops over any further axes.
class WordPlan {
 public:
  WordPlan(const Walk& walk, std::int64_t word) : word_(word) {
    std::ranges::copy(walk.axes(), axes_.begin());
    std::size_t rank = walk.axes().size();
    if (rank == 0 || walk.run_bytes() > word) axes_[rank++] = {walk.run_bytes() / word, word, word};
    outer_rank_ = rank - std::min(rank, kStridedRank);
    for (std::size_t padded = rank; rank > 1 && padded < kStridedRank; ++padded) add({});
    for (std::size_t axis = outer_rank_; axis < rank; ++axis) add(axes_[axis]);
  }

  std::span<const Walk::Axis> outer_axes() const { return std::span(axes_).first(outer_rank_); }
  const Shape& shape() const { return shape_; }
  std::uint64_t bytes() const { return static_cast<std::uint64_t>(shape_.count() * word_); }

  template <class Family>
  KernelState& kernel(const Family& family) const {
    const auto size = static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(word_)));
    return *family[size][shape_.rank() == 1 ? 0 : 1];
  }

  Tensor to(const Tensor& tensor, std::int64_t offset) const { return view(tensor, offset, to_); }
  Tensor from(const Tensor& tensor, std::int64_t offset) const {
    return view(tensor, offset, from_);
  }

 private:
  void add(const Walk::Axis& axis) {
    shape_.push_back(axis.extent);
    to_.push_back(axis.to / word_);
    from_.push_back(axis.from / word_);
  }

  Tensor view(const Tensor& tensor, std::int64_t offset, const Shape& strides) const {
    return Access::view(Access::storage(tensor), Access::offset(tensor) + offset,
                        DataType::scalar(TypeKind::unsigned_int, static_cast<std::uint32_t>(word_)),
                        shape_, strides);
  }

  std::int64_t word_;
  std::array<Walk::Axis, Shape::kMaxRank + 1> axes_;
  std::size_t outer_rank_ = 0;
  Shape shape_;
  Shape to_;
  Shape from_;
};

// The word that `pattern`, repeated, is made of; if there is one.
std::optional<std::uint64_t> repeating_word(std::span<const std::byte> pattern, std::size_t word) {
  const std::size_t period = std::min(word, pattern.size() & (~pattern.size() + 1));
  for (std::size_t byte = period; byte < pattern.size(); ++byte) {
    if (pattern[byte] != pattern[byte - period]) return std::nullopt;
  }
  std::uint64_t value = 0;
  for (std::size_t byte = 0; byte < word; ++byte) {
    value |= std::to_integer<std::uint64_t>(pattern[byte % period]) << (8 * byte);
  }
  return value;
}

}  // namespace

BuiltinKernels::BuiltinKernels(ExecutorState& executor)
    : program_(std::make_shared<LoadedProgram>(
          executor, builtin_program(executor.info(), executor.options().cache))),
      fills_(family("fill")),
      copies_(family("copy")) {
  const std::vector<KernelInfo>& kernels = program_->program().kernels();
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const std::string& name = kernels[index].signature.name;
    const std::size_t colon = name.rfind(':');
    if (name.starts_with(kAlgorithms)) {
      algorithm_kernels_[name.substr(kAlgorithms.size())] = &program_->kernel(index);
    } else if (colon != std::string::npos) {
      field_kernels_[name.substr(colon + 1)] = &program_->kernel(index);
    }
  }
}

BuiltinKernels::Family BuiltinKernels::family(std::string_view name) {
  Family kernels{};
  for (std::size_t size = 0; size < kernels.size(); ++size) {
    kernels[size] = {&program_->kernel(fmt::format("{}<uint{}_t>", name, 8U << size)),
                     &program_->kernel(fmt::format("{}_strided<uint{}_t>", name, 8U << size))};
  }
  return kernels;
}

bool BuiltinKernels::try_fill(const Tensor& to, std::span<const std::byte> pattern) {
  const Walk walk(to.shape(), to.strides(), to.strides(), to.dtype().size);
  const std::int64_t word = walk.word_bytes(address_of(to), 0);
  const std::optional<std::uint64_t> value =
      repeating_word(pattern, static_cast<std::size_t>(word));
  if (!value) return false;

  const WordPlan plan(walk, word);
  const Label label{ProfileEventKind::launch, "fill",
                    static_cast<std::uint64_t>(plan.shape().count())};
  for_each_offset(plan.outer_axes(), [&](std::int64_t offset, std::int64_t /*same*/) {
    const Tensor words = plan.to(to, offset);
    const std::array<Argument, 2> arguments{words, *value};
    plan.kernel(fills_).launch(plan.shape(), arguments, {.label = &label});
  });
  return true;
}

void BuiltinKernels::copy(const Tensor& to, const Tensor& from, bool transfer) {
  const Walk walk(to.shape(), to.strides(), from.strides(), to.dtype().size);
  const WordPlan plan(walk, walk.word_bytes(address_of(to), address_of(from)));
  const Label label{ProfileEventKind::copy, "copy", plan.bytes()};
  for_each_offset(plan.outer_axes(), [&](std::int64_t to_offset, std::int64_t from_offset) {
    const Tensor to_words = plan.to(to, to_offset);
    const Tensor from_words = plan.from(from, from_offset);
    const std::array<Argument, 2> arguments{to_words, from_words};
    plan.kernel(copies_).launch(plan.shape(), arguments, {.label = &label, .transfer = transfer});
  });
}

}  // namespace kiln::detail

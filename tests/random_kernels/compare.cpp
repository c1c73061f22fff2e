#include "tests/random_kernels/compare.hpp"

#include <cmath>
#include <cstring>

#include "tests/random_kernels/numbers.hpp"
#include "tests/random_kernels/text.hpp"

namespace kiln::random_kernels {
namespace {

using Difference = std::optional<std::string>;

bool is_nan(DataType type, const std::byte* bytes) {
  return visit(type, bytes, [](auto number) { return std::isnan(number); });
}

Difference compare_element(const RandomKernel& kernel, std::size_t buffer, std::int64_t offset,
                           const Outcome& expected, const Outcome& actual) {
  const DataType type = kernel.buffers[buffer].type;
  const std::byte* wanted = &expected.buffers[buffer][offset * type.size];
  const std::byte* got = &actual.buffers[buffer][offset * type.size];
  if (std::memcmp(wanted, got, type.size) == 0 || (is_nan(type, wanted) && is_nan(type, got))) {
    return std::nullopt;
  }
  return fill("at offset $0, tensor $1 holds $2 in place of $3",
              {offset, buffer, to_text(type, got), to_text(type, wanted)});
}

Difference compare_success(const RandomKernel& kernel, Runner& reference, const Outcome& actual) {
  const Outcome expected = reference.run(kernel, kernel.range);
  if (expected.failure) {
    return fill("no item failed, but $0 should, with \"$1\"",
                {expected.failure->item.to_string(), expected.failure->reason});
  }
  for (std::size_t index = 0; index < kernel.buffers.size(); ++index) {
    const Buffer& buffer = kernel.buffers[index];
    for (std::size_t offset = 0; offset < buffer.bytes.size() / buffer.type.size; ++offset) {
      if (Difference found = compare_element(kernel, index, offset, expected, actual)) return found;
    }
  }
  return std::nullopt;
}

Difference compare_own_slots(const RandomKernel& kernel, const Shape& item, const Outcome& expected,
                             const Outcome& actual) {
  const int last = item.rank() - 1;
  const std::int64_t row = last == 0 ? 0 : item[0] - kernel.range.begin()[0];
  const std::int64_t column = item[last] - kernel.range.begin()[last];
  for (std::size_t index = 0; index < kernel.buffers.size(); ++index) {
    const Buffer& buffer = kernel.buffers[index];
    if (buffer.slots == 0 || column * buffer.slots >= buffer.shape[last]) continue;
    const std::int64_t first =
        buffer.mirrored ? buffer.shape[last] - (column + 1) * buffer.slots : column * buffer.slots;
    for (int slot = 0; slot < buffer.slots; ++slot) {
      const std::int64_t offset = buffer.offset(row, first + slot);
      if (Difference found = compare_element(kernel, index, offset, expected, actual)) return found;
    }
  }
  return std::nullopt;
}

// These name the check and a value. The rest can name a view, which the host cannot.
std::string first_two_words(const std::string& reason) {
  return reason.substr(0, reason.find(' ', reason.find(' ') + 1));
}

Difference compare_failure(const RandomKernel& kernel, Runner& reference, const Outcome& actual) {
  const auto& [item, reason] = *actual.failure;
  const std::string report = fill("item $0 failed with \"$1\"", {item.to_string(), reason});
  Shape next = item;
  for (int axis = 0; axis < item.rank(); ++axis) {
    if (item[axis] < kernel.range.begin()[axis] || item[axis] >= kernel.range.end()[axis]) {
      return report + ", but is outside the range";
    }
    ++next[axis];
  }
  const Outcome alone = reference.run(kernel, Range(item, next));
  if (!alone.failure) return report + ", but should not fail";
  if (first_two_words(alone.failure->reason) != first_two_words(reason)) {
    return fill("$0, but should with \"$1\"", {report, alone.failure->reason});
  }
  const Difference found = compare_own_slots(kernel, item, alone, actual);
  return found ? fill("$0 as it should, but $1", {report, *found}) : found;
}

}  // namespace

std::optional<std::string> find_difference(const RandomKernel& kernel, Runner& reference,
                                           const Outcome& actual) {
  return actual.failure ? compare_failure(kernel, reference, actual)
                        : compare_success(kernel, reference, actual);
}

}  // namespace kiln::random_kernels

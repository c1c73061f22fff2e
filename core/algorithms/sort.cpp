// A radix sort from the lowest digit: count each part's digits, scan the counts, and move.
#include <algorithm>
#include <array>
#include <kiln/algorithms.hpp>

#include "core/algorithms/call.hpp"
#include "core/builtin/algorithm_layout.hpp"

namespace kiln {
namespace detail {
namespace {

using algorithms::KeyKind;
using algorithms::Payload;

constexpr std::int64_t kMostSortGroups = 2048;
constexpr std::int64_t kSerialPartsPerThread = 4;
constexpr std::int64_t kLeastSerialLength = 8192;

KeyKind kind_of(const DataType& type) {
  if (type.kind == TypeKind::floating) return KeyKind::floating;
  return type.kind == TypeKind::signed_int ? KeyKind::signed_int : KeyKind::unsigned_int;
}

std::int64_t part_length(const AlgorithmCall& call, std::int64_t count) {
  using algorithms::kTileElements;
  return call.uses_groups() ? divide_up(count, kMostSortGroups * kTileElements) * kTileElements
                            : std::max(divide_up(count, call.threads() * kSerialPartsPerThread),
                                       kLeastSerialLength);
}

// `values` are of uint32, or none. With Payload::positions, they get the keys' first positions.
void sort_adjacent(const AlgorithmCall& call, const Tensor& keys, const Tensor& values,
                   Payload payload) {
  const std::int64_t length = part_length(call, keys.size());
  const std::int64_t parts = divide_up(keys.size(), length);
  const std::string family = call.uses_groups() ? "grouped::" : "serial::";
  const Range range{parts * (call.uses_groups() ? algorithms::kGroupItems : 1)};
  const Tensor counts = call.scratch({algorithms::kDigits, parts}, count_type());
  const Tensor flat_counts = counts.reshape({counts.size()});
  const Shape carried{values ? keys.size() : 1};

  // The number of passes is even, so the last one ends where the first began.
  std::array bits{as_unsigned(keys), as_unsigned(call.scratch(keys.shape(), keys.dtype()))};
  std::array words{values ? values : call.scratch(carried, count_type()),
                   call.scratch(carried, count_type())};
  const DataType type = bits[0].dtype();
  const KeyKind kind = kind_of(keys.dtype());
  for (std::uint32_t shift = 0; shift < 8 * type.size; shift += algorithms::kDigitBits) {
    call.launch(family + "count_digits", type, range, {counts, bits[0], length, kind, shift});
    scan_adjacent(call, flat_counts, flat_counts, false);
    call.launch(family + "move_by_digit", type, range,
                {bits[1], words[1], bits[0], words[0], counts, length, kind, shift, payload});
    std::swap(bits[0], bits[1]);
    std::swap(words[0], words[1]);
    if (payload == Payload::positions) payload = Payload::values;
  }
}

// Values of one word move with their keys. Others move once, when their order is known.
void sort_with_values(const AlgorithmCall& call, const Tensor& keys, const Tensor& values) {
  const Tensor own = call.adjacent(values);
  const Tensor rows = as_rows_of_words(own, own).first;
  if (rows.shape()[1] == 1 && rows.dtype() == count_type()) {
    sort_adjacent(call, keys, rows.select(1, 0), Payload::values);
  } else {
    const Tensor positions = call.scratch(keys.shape(), count_type());
    sort_adjacent(call, keys, positions, Payload::positions);
    const auto [to, from] = as_rows_of_words(own, call.copy(own));
    call.launch("gather", to.dtype(), keys.shape(), {to, from, positions});
  }
  values.copy_from(own);
}

// Two strided tensors can share a span of memory and no element, as two columns of a table do.
bool share_elements(const Tensor& keys, const Tensor& values) {
  if (!interval_of(keys).overlaps(interval_of(values))) return false;
  const std::int64_t step = keys.strides()[0] * keys.dtype().size;
  if (step == 0 || values.strides()[0] * values.dtype().size != step) return true;
  const Interval row = interval_of(values.select(0, 0));
  const std::int64_t period = std::abs(step);
  const auto distance = static_cast<std::int64_t>(row.begin - address_of(keys));
  const std::int64_t start = ((distance % period) + period) % period;
  return start < keys.dtype().size ||
         start + static_cast<std::int64_t>(row.end - row.begin) > period;
}

void sort(const Tensor& keys, const Tensor* values) {
  const AlgorithmCall call("sort", keys);
  call.require_numbers("keys", keys);
  call.require_countable("keys", keys);
  call.require_writable("keys", keys);
  if (values != nullptr) {
    call.require("values", *values, values->rank() >= 1 && values->shape()[0] == keys.size(),
                 fmt::format("have a first axis of {}, as 'keys' has", keys.size()));
    call.require_writable("values", *values);
    call.require("values", *values, !share_elements(keys, *values), "not overlap 'keys'");
  }
  if (keys.size() <= 1) return;
  call.queue([&] {
    const Tensor own = call.adjacent(keys);
    if (values != nullptr && values->size() != 0) {
      sort_with_values(call, own, *values);
    } else {
      sort_adjacent(call, own, {}, Payload::none);
    }
    keys.copy_from(own);
  });
}

}  // namespace
}  // namespace detail

void sort(const Tensor& keys) { detail::sort(keys, nullptr); }

void sort(const Tensor& keys, const Tensor& values) { detail::sort(keys, &values); }

}  // namespace kiln

#include <kiln/algorithms.hpp>

#include "core/algorithms/call.hpp"

namespace kiln {
namespace {

using detail::AlgorithmCall;
using detail::count_type;
using detail::interval_of;

void move_kept(const AlgorithmCall& call, const Tensor& out, const Tensor& values,
               const Tensor& kept) {
  const bool overlap = interval_of(out).overlaps(interval_of(values));
  const Tensor source = overlap ? call.copy(values) : call.adjacent(values);
  const Tensor target = call.adjacent(out);
  const auto [to, from] = detail::as_rows_of_words(target, source);
  call.launch("move_kept", to.dtype(), kept.shape(), {to, from, kept});
  out.copy_from(target);
}

}  // namespace

void compact(const Tensor& out, const Tensor& count, const Tensor& values, const Tensor& mask) {
  const AlgorithmCall call("compact", values);
  const TypeKind kind = mask.dtype().kind;
  call.require("mask", mask,
               mask.rank() == 1 && (kind == TypeKind::boolean || kind == TypeKind::signed_int ||
                                    kind == TypeKind::unsigned_int),
               "have rank 1, and hold bools or integers");
  call.require_countable("mask", mask);
  call.require("values", values, values.rank() >= 1 && values.shape()[0] == mask.size(),
               fmt::format("have a first axis of {}, as 'mask' has", mask.size()));
  call.require("out", out, out.shape() == values.shape() && out.dtype().matches(values.dtype()),
               "have the shape and type of 'values'");
  call.require_writable("out", out);
  call.require("count", count, count.rank() == 0 && count.dtype() == count_type(),
               "be a uint32 of rank 0");
  call.require_writable("count", count);
  if (mask.size() == 0) return count.fill(0);

  call.queue([&] {
    const Tensor kept = call.scratch(mask.shape(), count_type());
    const Tensor words = detail::as_unsigned(call.adjacent(mask));
    call.launch("mark_kept", words.dtype(), mask.shape(), {kept, words});
    detail::scan_adjacent(call, kept, kept, true);
    if (values.size() != 0) move_kept(call, out, values, kept);
    count.copy_from(kept.select(0, mask.size() - 1));
  });
}

}  // namespace kiln

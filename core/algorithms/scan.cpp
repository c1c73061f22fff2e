#include <algorithm>
#include <kiln/algorithms.hpp>

#include "core/algorithms/call.hpp"
#include "core/builtin/algorithm_layout.hpp"

namespace kiln {
namespace detail {
namespace {

// Each group adds up the sums of those before it, so their number has to stay small.
constexpr std::int64_t kMostGroups = 2048;
// Two parts and an output fit a core's cache.
constexpr std::int64_t kSerialPartBytes = std::int64_t{256} * 1024;
constexpr std::int64_t kMostSerialParts = 4096;
// An output this large would not stay in the caches, so it is written past them.
constexpr std::size_t kLeastStreamedBytes = std::size_t{32} << 20U;
constexpr std::uint64_t kLineBytes = 64;

void scan_in_groups(const AlgorithmCall& call, const Tensor& out, const Tensor& in,
                    bool inclusive) {
  using algorithms::kGroupItems;
  using algorithms::kTileElements;
  const std::int64_t length = divide_up(in.size(), kMostGroups * kTileElements) * kTileElements;
  const std::int64_t parts = divide_up(in.size(), length);
  const Tensor sums = call.scratch({parts}, in.dtype());
  call.launch("grouped::sum_parts", in.dtype(), {(parts - 1) * kGroupItems}, {sums, in, length});
  call.launch("grouped::scan_parts", in.dtype(), {parts * kGroupItems},
              {out, in, sums, length, inclusive});
}

// The parts are the same for any number of threads, and so is the order of a sum.
void scan_in_rounds(const AlgorithmCall& call, const Tensor& out, const Tensor& in,
                    bool inclusive) {
  const std::int64_t least = kSerialPartBytes / in.dtype().size;
  const std::int64_t length = divide_up(in.size(), kMostSerialParts * least) * least;
  const std::int64_t parts = divide_up(in.size(), length);
  const std::int64_t batch = std::min<std::int64_t>(call.threads(), parts);
  const Tensor sums = call.scratch({parts}, in.dtype());
  const Tensor starts = call.scratch({divide_up(parts, batch)}, in.dtype());
  const bool streams = out.size_bytes() >= kLeastStreamedBytes && out.data() != in.data() &&
                       address_of(out) % kLineBytes == 0;
  for (std::int64_t first = parts == 1 ? 0 : -batch; first < parts; first += batch) {
    call.launch("serial::scan_parts", in.dtype(), {{first}, {std::min(first + batch, parts)}},
                {out, in, sums, starts, length, batch, inclusive, streams});
  }
}

void scan(std::string_view name, const Tensor& out, const Tensor& in, bool inclusive) {
  const AlgorithmCall call(name, in);
  call.require_numbers("in", in);
  call.require("out", out, out.shape() == in.shape() && out.dtype() == in.dtype(),
               "have the length and type of 'in'");
  call.require_writable("out", out);
  if (in.size() == 0) return;
  call.queue([&] {
    const bool is_shifted = out.data() != in.data() && interval_of(out).overlaps(interval_of(in));
    const Tensor source = is_shifted ? call.copy(in) : call.adjacent(in);
    const Tensor target = out.is_contiguous() ? out : call.scratch(in.shape(), in.dtype());
    const bool is_float = in.dtype().kind == TypeKind::floating;
    scan_adjacent(call, is_float ? target : as_unsigned(target),
                  is_float ? source : as_unsigned(source), inclusive);
    out.copy_from(target);
  });
}

}  // namespace

void scan_adjacent(const AlgorithmCall& call, const Tensor& out, const Tensor& in, bool inclusive) {
  (call.uses_groups() ? scan_in_groups : scan_in_rounds)(call, out, in, inclusive);
}

}  // namespace detail

void exclusive_scan(const Tensor& out, const Tensor& in) {
  detail::scan("exclusive_scan", out, in, false);
}

void inclusive_scan(const Tensor& out, const Tensor& in) {
  detail::scan("inclusive_scan", out, in, true);
}

}  // namespace kiln

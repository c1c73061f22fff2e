#include "tests/cpu/fixture.hpp"

#include <kiln/export.hpp>

#include "image/cpu_abi.hpp"

namespace {

using kiln::device_abi::CpuMode;

const kiln::cpu::FixtureArguments& given(const void* arguments) {
  return *static_cast<const kiln::cpu::FixtureArguments*>(arguments);
}

void visit(const void* arguments, std::int64_t first, std::int64_t last, void* /*partial*/,
           CpuMode /*mode*/, const std::int64_t* /*shifts*/) {
  (*given(arguments).body)(first, last);
}

void sum(const void* arguments, std::int64_t first, std::int64_t last, void* partial,
         CpuMode /*mode*/, const std::int64_t* /*shifts*/) {
  *static_cast<double*>(partial) = (*given(arguments).body)(first, last);
}

void finish_sum(const void* arguments, const void* partials, std::int64_t count) {
  for (std::int64_t chunk = 0; chunk < count; ++chunk) {
    *given(arguments).total += static_cast<float>(static_cast<const double*>(partials)[chunk]);
  }
}

void mix_cells(const void* arguments, std::int64_t first, std::int64_t last, void* /*partial*/,
               CpuMode /*mode*/, const std::int64_t* /*shifts*/) {
  std::uint64_t* cells = given(arguments).cells;
  const std::uint64_t value = given(arguments).value;
  for (std::int64_t item = first; item < last; ++item) cells[item] = (cells[item] * 3) + value;
}

}  // namespace

extern "C" {
KILN_API extern const kiln::device_abi::CpuEntry cheap{visit, nullptr, 0, 8, 0};
KILN_API extern const kiln::device_abi::CpuEntry looping{visit, nullptr, 0, 40, 1};
KILN_API extern const kiln::device_abi::CpuEntry cheap_sum{sum, finish_sum, 8, 8, 0};
KILN_API extern const kiln::device_abi::CpuEntry looping_sum{sum, finish_sum, 8, 40, 1};
KILN_API extern const kiln::device_abi::CpuEntry mix{mix_cells, nullptr, 0, 8, 0};
}

// kiln-math-error [POINTS]: prints each math function's largest error on KILN_DEVICE, as Markdown.
#include <charconv>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>

#include "tests/conformance/math_error.hpp"

namespace kiln::test {
namespace {

void print_table(int points) {
  const Executor executor;
  const std::vector<MathError> columns[] = {
      measure_math<float>(executor, Build::standard, points),
      measure_math<double>(executor, Build::standard, points),
      measure_math<float>(executor, Build::fast_math, points),
      measure_math<double>(executor, Build::fast_math, points)};
  std::printf("%s, %d points\n\n", executor.info().name.c_str(), points);
  std::puts(
      "| Function | Inputs | `float` | `double` | `float`, fast | `double`, fast "
      "|\n|---|---|--:|--:|--:|--:|");
  std::string exact;
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    const MathError& first = columns[0][row];
    double total = 0;
    for (const auto& column : columns) total += column[row].ulps;
    if (total == 0) {
      exact += " " + first.function;
      continue;
    }
    std::printf("| `%s` | %s |", first.function.c_str(), first.domain.c_str());
    for (const auto& column : columns) std::printf(" %.2f |", column[row].ulps);
    std::puts("");
  }
  std::printf("\nExact:%s\n", exact.c_str());
}

}  // namespace
}  // namespace kiln::test

int main(int argc, char** argv) {
  const std::string_view text = argc > 1 ? argv[1] : "100000";
  int points = 0;
  if (argc > 2 || std::from_chars(text.begin(), text.end(), points).ptr != text.end() ||
      points < 1) {
    std::fputs("usage: kiln-math-error [POINTS]\n", stderr);
    return 2;
  }
  try {
    kiln::test::print_table(points);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln-math-error: %s\n", error.what());
    return 1;
  }
}

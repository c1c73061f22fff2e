// The pieces of kiln-bench's tables.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::bench {

inline std::string three_digits(std::optional<double> value) {
  if (!value) return "-";
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(*value))), 0, 6);
  return fmt::format("{:.{}f}", *value, decimals);
}

/// A label, then `cell(workload)` under each workload's name.
template <class Cell>
std::string table_line(std::string_view label, const std::vector<std::string>& workloads,
                       Cell cell) {
  std::string line = fmt::format("{:<30}", label);
  for (const std::string& workload : workloads) {
    line += fmt::format(" {:>{}}", cell(workload), std::max<std::size_t>(workload.size(), 7));
  }
  return line;
}

inline std::string table_heading(const std::vector<std::string>& workloads) {
  return table_line("", workloads, [](const std::string& name) { return name; });
}

}  // namespace kiln::bench

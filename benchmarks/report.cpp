#include "benchmarks/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>

namespace kiln::bench {
namespace {

// One runner's results, by workload.
struct Row {
  std::string label;
  bool is_peer;
  std::map<std::string, const Result*> results;
};

std::vector<Row> rows_of(const Results& results) {
  std::vector<Row> rows;
  for (const Result& result : results) {
    const bool is_peer = result.runner != kKiln;
    const std::string label = is_peer ? result.runner : "kiln, " + result.settings + " settings";
    auto row = std::find_if(rows.begin(), rows.end(), [&](auto& r) { return r.label == label; });
    if (row == rows.end()) row = rows.insert(row, {label, is_peer});
    row->results[result.workload] = &result;
  }
  return rows;
}

Row better_openmp(const Results& results) {
  Row row{"openmp, the better", true};
  for (const Result& result : results) {
    if (!result.correct || (result.runner != "openmp-gcc" && result.runner != "openmp-clang")) {
      continue;
    }
    const Result*& best = row.results[result.workload];
    if (best == nullptr || result.seconds < best->seconds) best = &result;
  }
  return row;
}

// A wrong answer's time means nothing, so it has no ratio.
std::optional<double> ratio_to(const Result& peer, const Results& results,
                               std::string_view settings) {
  const Result* own = find_result(results, peer.workload, kKiln, settings);
  if (peer.runner == kKiln || own == nullptr || !own->correct || !peer.correct) return std::nullopt;
  return own->seconds / peer.seconds;
}

std::string three_digits(double value) {
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 6);
  return fmt::format("{:.{}f}", value, decimals);
}

template <class Cell>
std::string table_line(std::string_view label, const std::vector<std::string>& workloads,
                       Cell cell) {
  std::string line = fmt::format("{:<22}", label);
  for (const std::string& workload : workloads) {
    line += fmt::format(" {:>{}}", cell(workload), std::max<std::size_t>(workload.size(), 7));
  }
  return line;
}

}  // namespace

void print_tables(const Results& results, std::string_view settings, std::ostream& out) {
  std::vector<std::string> workloads;
  for (const Result& result : results) {
    if (std::count(workloads.begin(), workloads.end(), result.workload) == 0) {
      workloads.push_back(result.workload);
    }
  }
  const std::string heading = table_line("", workloads, [](auto& name) { return name; });
  std::vector<Row> rows = rows_of(results);

  out << "\nMedian time in milliseconds; launch in microseconds\n" << heading << "\n";
  for (const Row& row : rows) {
    const auto time = [&](const std::string& workload) -> std::string {
      if (!row.results.contains(workload)) return "-";
      const Result& result = *row.results.at(workload);
      const double scale = workload == "launch" ? 1e6 : 1e3;
      return result.correct ? three_digits(result.seconds * scale) : "WRONG";
    };
    out << table_line(row.label, workloads, time) << "\n";
  }

  std::erase_if(rows, [](const Row& row) { return !row.is_peer; });
  if (rows.empty()) return;
  if (const Row best = better_openmp(results); !best.results.empty())
    rows.insert(rows.begin(), best);
  out << "\nKiln's time with " << settings << " settings over the peer's; below 1, Kiln is faster\n"
      << heading << " geomean\n";
  for (const Row& row : rows) {
    double log_sum = 0;
    int count = 0;
    out << table_line(row.label, workloads, [&](const std::string& workload) -> std::string {
      if (!row.results.contains(workload)) return "-";
      const std::optional<double> ratio = ratio_to(*row.results.at(workload), results, settings);
      if (!ratio) return "-";
      log_sum += std::log(*ratio);
      ++count;
      return three_digits(*ratio);
    });
    out << fmt::format(" {:>7}\n", count == 0 ? "-" : three_digits(std::exp(log_sum / count)));
  }
}

void print_json(const Results& results, std::string_view settings, std::ostream& out) {
  for (const Result& result : results) {
    out << to_json(result, ratio_to(result, results, settings)) << "\n";
  }
}

void print_startup_table(const std::vector<StartupFigure>& figures, std::ostream& out) {
  constexpr std::string_view kLine = "{:<24} {:>8} {:>8} {:>8} {:>8}{}\n";
  const auto text = [](std::optional<double> value) { return value ? three_digits(*value) : "-"; };
  out << "\n" << fmt::format(kLine, "", "kiln", "taichi", "ratio", "target", "");
  for (const StartupFigure& figure : figures) {
    out << fmt::format(
        kLine, figure.name + ", " + figure.unit, text(figure.kiln), text(figure.taichi),
        figure.taichi ? text(figure.kiln / *figure.taichi) : "-", text(figure.target),
        figure.target && figure.kiln > *figure.target ? "  missed" : "");
  }
  out << "The warm processes did not load the compiler library.\n";
}

}  // namespace kiln::bench

#include "benchmarks/report.hpp"

#include <fmt/format.h>

#include "benchmarks/modules.hpp"
#include "benchmarks/ratios.hpp"
#include "benchmarks/table.hpp"

namespace kiln::bench {
namespace {

using Names = std::vector<std::string>;

// Each value of `key`, once, in the order met.
template <class Key>
Names distinct(const Results& results, Key key) {
  Names names;
  for (const Result& result : results) {
    if (std::ranges::count(names, key(result)) == 0) names.push_back(key(result));
  }
  return names;
}

std::string label_of(const Result& result) {
  return result.runner == kKiln ? "kiln, " + result.settings + " settings" : result.runner;
}

// A wrong answer's time means nothing, so it has no ratio.
std::optional<double> ratio_to(const Result& peer, const Results& results,
                               std::string_view settings) {
  const Result* own = find_result(results, peer.workload, kKiln, settings);
  if (peer.runner == kKiln || own == nullptr || !own->correct || !peer.correct) return std::nullopt;
  return own->seconds / peer.seconds;
}

void print_times(const Results& results, const Names& workloads, std::ostream& out) {
  const bool software = results.front().conditions.software_driver;
  out << "\nMedian time in milliseconds" << (software ? " on a software driver" : "")
      << "; launch in microseconds\n"
      << table_heading(workloads) << "\n";
  for (const std::string& label : distinct(results, label_of)) {
    const auto time = [&](const std::string& workload) -> std::string {
      for (const Result& result : results) {
        if (result.workload != workload || label_of(result) != label) continue;
        const double scale = workload == "launch" ? 1e6 : 1e3;
        return result.correct ? three_digits(result.seconds * scale) : "WRONG";
      }
      return "-";
    };
    out << table_line(label, workloads, time) << "\n";
  }
}

std::string verdict(const Ratios& row) {
  if (!row.most_each && !row.most_mean) return "";
  const Names missed = row.missed();
  const bool has_sparse = row.most_sparse && row.by_workload.contains("sparse");
  return fmt::format("  {} {:.2f}{}{}{}", row.most_each ? "each" : "geomean",
                     row.most_each.value_or(row.most_mean.value_or(0)),
                     has_sparse ? fmt::format(", sparse {:.2f}", *row.most_sparse) : "",
                     missed.empty() ? "" : ", missed by ", fmt::join(missed, " "));
}

void print_ratios(const std::string& title, const std::vector<Ratios>& rows, const Names& workloads,
                  std::ostream& out) {
  if (rows.empty()) return;
  out << "\n" << title << "\n" << table_heading(workloads) << " geomean  target\n";
  for (const Ratios& row : rows) {
    const auto ratio = [&](const std::string& workload) {
      return row.by_workload.contains(workload) ? three_digits(row.by_workload.at(workload)) : "-";
    };
    out << table_line(row.label, workloads, ratio)
        << fmt::format(" {:>7}{}\n", three_digits(row.geometric_mean()), verdict(row));
  }
}

}  // namespace

void print_tables(const Results& results, std::string_view settings, std::ostream& out) {
  const Names workloads = distinct(results, [](const Result& result) { return result.workload; });
  print_times(results, workloads, out);
  constexpr std::string_view kTitle =
      "Kiln's time with {} settings over the peer's; below 1, Kiln is faster";
  print_ratios(fmt::format(kTitle, settings), ratios_to_peers(results, settings), workloads, out);
  if (const std::string_view own = name_of(Settings::defaults); settings != own) {
    // The peers keep their fast math and make no checks, so no target is set here.
    std::vector<Ratios> rows = ratios_to_peers(results, own);
    for (Ratios& row : rows) row.most_each = row.most_mean = row.most_sparse = std::nullopt;
    print_ratios(fmt::format(kTitle, own), rows, workloads, out);
  }
  print_ratios("Kiln's time with some settings over its time with others",
               ratios_between_settings(results), workloads, out);
}

void print_choices(const Results& results, std::ostream& out) {
  out << "\nWhat the compiler chose\n";
  for (const Result& result : results) {
    if (result.choices.empty() || result.settings.ends_with("scalar")) continue;
    out << result.workload << ", " << result.settings << " settings\n";
    for (const std::string& choice : result.choices) out << "  " << choice << "\n";
  }
}

void print_json(const Results& results, std::string_view settings, std::ostream& out) {
  for (const Result& result : results) {
    out << to_json(result, ratio_to(result, results, settings)) << "\n";
  }
}

void print_startup_table(const std::vector<StartupFigure>& figures, std::ostream& out) {
  constexpr std::string_view kLine = "{:<24} {:>8} {:>8} {:>8} {:>8}{}\n";
  out << "\n" << fmt::format(kLine, "", "kiln", "taichi", "ratio", "target", "");
  for (const StartupFigure& figure : figures) {
    out << fmt::format(kLine, figure.name + ", " + figure.unit, three_digits(figure.kiln),
                       three_digits(figure.taichi),
                       figure.taichi ? three_digits(figure.kiln / *figure.taichi) : "-",
                       three_digits(figure.target),
                       figure.target && figure.kiln > *figure.target ? "  missed" : "");
  }
  out << "The warm processes did not load the compiler library.\n";
}

}  // namespace kiln::bench

// What a run measured, and its form as lines of JSON.
#pragma once

#include <kiln/device.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::bench {

/// The runner of Kiln's own figures. A peer's figures carry the peer's name.
inline constexpr std::string_view kKiln = "kiln";

/// What must be equal for two runs' times to be comparable.
struct Conditions {
  std::string device;
  std::string device_name;
  std::string driver;
  int compute_units = 0;
  bool quick = false;
  bool software_driver = false;  ///< The device only emulates a GPU, on the CPU.

  static Conditions of(const DeviceInfo& info, bool quick);
  std::string to_string() const;
  friend bool operator==(const Conditions&, const Conditions&) = default;
};

/// One runner's best time for one workload.
struct Result {
  std::string workload;
  std::string runner;
  std::string settings;
  double seconds = 0;
  double check = 0;
  bool correct = true;
  Conditions conditions;             ///< Of Kiln's figures only.
  std::vector<std::string> choices;  ///< What Kiln's compiler chose, a line per note.
};

using Results = std::vector<Result>;

/// Null if there is none.
const Result* find_result(const Results& results, std::string_view workload,
                          std::string_view runner, std::string_view settings);

/// Keeps the better time of a workload's rounds. A wrong answer in any round stays.
void keep_best(Results& results, const Result& result);

/// A start-up or memory figure.
struct StartupFigure {
  std::string name;
  std::string unit;
  double kiln = 0;
  std::optional<double> taichi;
  std::optional<double> target;  ///< The most that Kiln aims to take.
};

/// `ratio` is Kiln's time over a peer's.
std::string to_json(const Result& result, std::optional<double> ratio = std::nullopt);
std::string to_json(const StartupFigure& figure, const Conditions& conditions);

/// Reads a line that to_json or a peer wrote. Returns nothing for JSON that is no workload's, and
/// throws std::invalid_argument for anything else.
std::optional<Result> parse_result(const std::string& line);

}  // namespace kiln::bench

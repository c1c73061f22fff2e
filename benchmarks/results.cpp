#include "benchmarks/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace kiln::bench {
namespace {

using Json = nlohmann::ordered_json;

void add_conditions(Json& line, const Conditions& conditions) {
  line["device"] = conditions.device;
  line["device_name"] = conditions.device_name;
  line["driver"] = conditions.driver;
  line["compute_units"] = conditions.compute_units;
  line["quick"] = conditions.quick;
  if (conditions.software_driver) line["software_driver"] = true;
}

}  // namespace

Conditions Conditions::of(const DeviceInfo& info, bool quick) {
  const bool software = info.name.ends_with("[software]");
  return {info.id, info.name, info.driver, info.compute_units, quick, software};
}

std::string Conditions::to_string() const {
  return fmt::format("{} ({}, {} compute units, driver {}){}{}", device, device_name, compute_units,
                     driver, quick ? " at quick sizes" : "",
                     software_driver ? ", a software driver: its figures are no GPU's" : "");
}

const Result* find_result(const Results& results, std::string_view workload,
                          std::string_view runner, std::string_view settings) {
  const auto found = std::find_if(results.begin(), results.end(), [&](const Result& result) {
    return result.workload == workload && result.runner == runner && result.settings == settings;
  });
  return found == results.end() ? nullptr : &*found;
}

void keep_best(Results& results, const Result& result) {
  const Result* known = find_result(results, result.workload, result.runner, result.settings);
  if (known == nullptr) {
    results.push_back(result);
  } else if (known->correct && (!result.correct || result.seconds < known->seconds)) {
    results[known - results.data()] = result;
  }
}

std::string to_json(const Result& result, std::optional<double> ratio) {
  Json line = {{"workload", result.workload}, {"seconds", result.seconds},
               {"check", result.check},       {"correct", result.correct},
               {"runner", result.runner},     {"settings", result.settings}};
  if (result.runner == kKiln) add_conditions(line, result.conditions);
  if (!result.choices.empty()) line["choices"] = result.choices;
  if (ratio) line["ratio"] = *ratio;
  return line.dump();
}

std::string to_json(const StartupFigure& figure, const Conditions& conditions) {
  Json line = {{"figure", figure.name}, {"unit", figure.unit}, {"kiln", figure.kiln}};
  if (figure.taichi) line["taichi"] = *figure.taichi;
  if (figure.target) line["target"] = *figure.target;
  add_conditions(line, conditions);
  return line.dump();
}

std::optional<Result> parse_result(const std::string& line) try {
  const Json json = Json::parse(line);
  if (!json.is_object()) throw std::invalid_argument("it is not a JSON object");
  if (!json.contains("workload")) return std::nullopt;
  const Json& check = json.at("check");  // JSON has no NaN, so that is written as null.
  Result result{json.at("workload"),
                json.value("runner", ""),
                json.value("settings", ""),
                json.at("seconds"),
                check.is_null() ? std::nan("") : check.get<double>(),
                json.value("correct", true)};
  if (result.seconds <= 0) throw std::invalid_argument("its time is not positive");
  if (result.runner == kKiln) {
    result.conditions = {json.at("device"), json.at("device_name"),
                         json.at("driver"), json.at("compute_units"),
                         json.at("quick"),  json.value("software_driver", false)};
  }
  return result;
} catch (const Json::exception& error) {
  throw std::invalid_argument(error.what());
}

}  // namespace kiln::bench

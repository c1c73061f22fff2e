#include "benchmarks/stand_in.hpp"

#include <cmath>

#include "benchmarks/results.hpp"
#include "benchmarks/workloads.hpp"

namespace kiln::bench {

bool is_stand_in(const DeviceInfo& device) {
  return device.name.find("stand-in") != std::string::npos;
}

void refuse_to_time(const DeviceInfo& device) {
  throw Failure(Status::usage, "{} ({}) is no real device, and nothing is timed on it", device.id,
                device.name);
}

Status verify_without_timing(const Options& options, const DeviceInfo& device, std::ostream& out,
                             std::ostream& log) {
  if (options.compare || options.baseline || options.startup || options.scaling || options.calls ||
      options.link)
    refuse_to_time(device);
  const Conditions conditions = Conditions::of(device, true);
  log << "Verifying, and not timing, " << conditions.to_string() << "\n";

  Status status = Status::ok;
  for (const std::string& name : options.workloads) {
    const Workload& workload = find_workload(name);
    for (const Settings settings : options.settings) {
      const double check = measure(workload, Executor(options.device), settings, true).check;
      const bool correct = workload.accepts(check, true);
      if (options.json) {
        // JSON has no NaN, so the time is written as null.
        out << to_json({name, std::string(kKiln), std::string(name_of(settings)), std::nan(""),
                        check, correct, conditions});
      } else {
        out << fmt::format("{:<12}{:<9}{}", name, name_of(settings), correct ? "right" : "WRONG");
      }
      out << "\n";
      if (correct) continue;
      log << fmt::format(
          "kiln-bench: kiln got {} wrong with {} settings: {:.9g} should be {:.9g}\n", name,
          name_of(settings), check, workload.expected(true));
      status = Status::wrong_answer;
    }
  }
  return status;
}

}  // namespace kiln::bench

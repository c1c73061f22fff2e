#include "benchmarks/harness.hpp"

#include <kiln/error.hpp>

#include "benchmarks/baseline.hpp"
#include "benchmarks/calls.hpp"
#include "benchmarks/link.hpp"
#include "benchmarks/options.hpp"
#include "benchmarks/peers.hpp"
#include "benchmarks/report.hpp"
#include "benchmarks/scaling.hpp"
#include "benchmarks/stand_in.hpp"
#include "benchmarks/startup.hpp"
#include "benchmarks/workloads.hpp"

namespace kiln::bench {
namespace {

// Every runner takes its turn at a workload before the next begins, so all meet the same noise.
void run_round(const Options& options, const Conditions& conditions, const std::vector<Peer>& peers,
               Results& results) {
  for (const std::string& name : options.workloads) {
    const Workload& workload = find_workload(name);
    const auto keep = [&](std::string_view runner, Settings settings, const Measurement& measured) {
      keep_best(results,
                {name, std::string(runner), std::string(name_of(settings)), measured.seconds,
                 measured.check, workload.accepts(measured.check, options.quick), conditions,
                 measured.choices});
    };
    // An executor of its own leaves no thread or memory behind to disturb the next runner.
    for (const Settings settings : options.settings) {
      keep(kKiln, settings, measure(workload, Executor(options.device), settings, options.quick));
    }
    for (const Peer& peer : peers) {
      if (peer.runs(name)) keep(peer.name, Settings::peer, peer.measure(name));
    }
  }
}

Status judge(const Options& options, const Results& results, const Results& baseline,
             std::ostream& log) {
  Status status = Status::ok;
  for (const std::string& slowdown : find_slowdowns(results, baseline, options.tolerance)) {
    log << "kiln-bench: " << slowdown << "\n";
    status = Status::slowdown;
  }
  for (const Result& result : results) {
    if (result.correct) continue;
    log << fmt::format("kiln-bench: {} got {} wrong with {} settings: {:.9g} should be {:.9g}\n",
                       result.runner, result.workload, result.settings, result.check,
                       find_workload(result.workload).expected(options.quick));
    status = Status::wrong_answer;
  }
  if (status == Status::ok && options.baseline) {
    log << "Nothing is slower than " << *options.baseline << " allows.\n";
  }
  return status;
}

Status run_benchmarks(const Options& options, std::ostream& out, std::ostream& log) {
  const DeviceInfo device = Executor(options.device).info();
  if (is_stand_in(device)) return verify_without_timing(options, device, out, log);
  if ((options.scalar || options.scaling) && device.id != "cpu") {
    throw Failure(Status::usage, "--scalar and --scaling are for the CPU, not {}", device.id);
  }
  const Conditions conditions = Conditions::of(device, options.quick);
  const Results baseline = options.baseline ? read_baseline(options, conditions) : Results();
  const std::vector<Peer> peers =
      options.compare ? find_peers(options, device, log) : std::vector<Peer>();
  if (!options.json) out << conditions.to_string() << "\n" << std::flush;

  Results results;
  const auto print = [&] {
    if (results.empty()) return;
    (options.json ? print_json : print_tables)(results, name_of(options.settings.front()), out);
    if (options.scalar && !options.json) print_choices(results, out);
    out.flush();
  };
  try {
    for (int round = 1; round <= options.rounds && !options.workloads.empty(); ++round) {
      if (options.rounds > 1) log << "Round " << round << " of " << options.rounds << "\n";
      run_round(options, conditions, peers, results);
    }
  } catch (...) {
    print();  // What was measured before the failure is still of use.
    throw;
  }
  print();
  const Status status = judge(options, results, baseline, log);

  if (options.scaling) measure_scaling(options, out);
  if (options.calls) measure_calls(options, out);
  if (options.link) measure_link(options, out);
  // Cold compile time is one of the CPU's targets, which a whole comparison shows together.
  if (options.startup || (options.compares_all && device.id == "cpu")) {
    const std::vector<StartupFigure> figures = measure_startup(options, log);
    if (options.json) {
      for (const StartupFigure& figure : figures) out << to_json(figure, conditions) << "\n";
    } else {
      print_startup_table(figures, out);
    }
  }
  return status;
}

Status status_of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return failure->status();
  const auto* own = dynamic_cast<const Error*>(&error);
  switch (own == nullptr ? ErrorCode::internal : own->code()) {
    case ErrorCode::device_unavailable:
    case ErrorCode::device_lost:
      return Status::no_device;
    case ErrorCode::kernel_failed:  // The workloads stay in bounds, if the device computes right.
      return Status::wrong_answer;
    default:
      return Status::failed;
  }
}

}  // namespace

Status run(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& log) {
  try {
    Status status = Status::ok;
    const std::optional<Options> options = parse_options(arguments, out);
    if (options && options->probe.empty()) {
      status = run_benchmarks(*options, out, log);
    } else if (options) {
      run_probe(*options, out);
    }
    if (!out.flush()) throw Failure(Status::failed, "cannot write the results");
    return status;
  } catch (const std::exception& error) {
    log << "kiln-bench: " << error.what() << "\n";
    return status_of(error);
  }
}

}  // namespace kiln::bench

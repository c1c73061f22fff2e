#include "benchmarks/startup.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <limits>
#include <sstream>

#include "benchmarks/peers.hpp"
#include "benchmarks/process.hpp"
#include "benchmarks/sparse.hpp"
#include "benchmarks/stand_in.hpp"
#include "benchmarks/status.hpp"
#include "benchmarks/workloads.hpp"

namespace kiln::bench {
namespace {

// Prints what run_probe() does. Taichi compiles a kernel when it is first called.
constexpr const char* kTaichiProbe = R"(
import sys, time
sys.path.insert(0, sys.argv[1])
import peer_taichi as p
step = p.make_mpm()[0] if sys.argv[2] == "mpm" else p.triad
start = time.perf_counter()
step()
p.ti.sync()
print("first-step:", time.perf_counter() - start)
print(open("/proc/self/status").read())
)";

constexpr std::string_view kCompilerLoaded = "compiler-loaded";
constexpr double kMegabyte = 1e6;

std::string read_text(const char* path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

double number_after(const std::string& text, std::string_view label) {
  const std::size_t at = text.find(label);
  if (at == std::string::npos) throw Failure(Status::failed, "a probe did not print {}", label);
  return std::stod(text.substr(at + label.size()));
}

// A runtime that can be started on a workload, with its cache in a given folder.
struct Subject {
  Words command;
  std::string cache_variable;
  std::string cache_off;  // What makes it start cold, besides an empty folder.
  std::string cache_on;

  double cold_seconds = std::numeric_limits<double>::infinity();
  double warm_seconds = cold_seconds;
  double peak_megabytes = cold_seconds;

  Finished start(const char* workload, const TemporaryFolder& cache,
                 const std::string& setting) const {
    Words arguments = command;
    arguments.emplace_back(workload);
    return run_to_success(arguments, {cache_variable + "=" + cache.path(), setting});
  }

  Finished start_warm(const char* workload) const {
    const TemporaryFolder cache;
    start(workload, cache, cache_on);
    Finished warm = start(workload, cache, cache_on);
    if (warm.output.find(kCompilerLoaded) != std::string::npos) {
      throw Failure(Status::failed, "{} loaded the compiler library on a warm cache", workload);
    }
    return warm;
  }

  void measure_round() {
    const Finished cold = start("mpm", TemporaryFolder(), cache_off);
    cold_seconds = std::min(cold_seconds, number_after(cold.output, "first-step:"));
    warm_seconds = std::min(warm_seconds, start_warm("mpm").seconds);
  }

  // The process reports its own peak, since the one that wait4 gives includes its parent's.
  void measure_memory() {
    peak_megabytes = number_after(start_warm("triad").output, "VmHWM:") * 1024 / kMegabyte;
  }
};

}  // namespace

std::vector<StartupFigure> measure_startup(const Options& options, std::ostream& log) {
  Words own_command{own_program(), "--device", options.device};
  if (options.quick) own_command.emplace_back("--quick");
  own_command.emplace_back("--probe");
  std::vector<Subject> subjects{{own_command, "KILN_CACHE_DIR", "KILN_CACHE=on", "KILN_CACHE=on"}};

  const std::string absent =
      options.quick ? "it has no quick sizes" : why_not_importable(options.python, "taichi");
  if (absent.empty()) {
    subjects.push_back({{options.python, "-c", kTaichiProbe, options.peer_dir},
                        "TI_OFFLINE_CACHE_FILE_PATH",
                        "TI_OFFLINE_CACHE=0",
                        "TI_OFFLINE_CACHE=1"});
  } else {
    log << "taichi is absent from the start-up figures: " << absent << "\n";
  }

  for (int round = 0; round < options.rounds; ++round) {
    for (Subject& subject : subjects) subject.measure_round();
  }
  for (Subject& subject : subjects) subject.measure_memory();

  const Subject& kiln = subjects.front();
  const Workload& triad = find_workload("triad");
  const double arrays = 3.0 * sizeof(float) * (options.quick ? triad.quick : triad.full).n;
  StartupFigure cold{"cold_first_step", "s", kiln.cold_seconds};
  StartupFigure warm{"warm_process", "s", kiln.warm_seconds};
  StartupFigure memory{"triad_peak_memory", "MB", kiln.peak_megabytes};
  memory.target = 1.1 * arrays / kMegabyte + 40;
  if (absent.empty()) {
    const Subject& taichi = subjects.back();
    cold.taichi = taichi.cold_seconds;
    cold.target = 0.75 * taichi.cold_seconds;
    warm.taichi = taichi.warm_seconds;
    warm.target = 0.05 * taichi.warm_seconds;
    memory.taichi = taichi.peak_megabytes;
  }
  const Executor executor(options.device);
  if (executor.info().id != "cpu") return {cold, warm, memory};
  const SparseMemory field =
      measure_sparse_memory(executor, options.quick ? kSparseQuick : kSparseFull);
  StartupFigure touched{"sparse_field_memory", "MB", field.touched_bytes / kMegabyte};
  touched.target = 1.25 * field.needed_bytes / kMegabyte;
  return {cold, warm, memory, touched};
}

void run_probe(const Options& options, std::ostream& out) {
  const Workload& workload = find_workload(options.probe);
  const Executor executor(options.device);
  if (is_stand_in(executor.info())) refuse_to_time(executor.info());
  const auto start = std::chrono::steady_clock::now();
  const Module module = open_module(executor, workload.kernels, Settings::peer);
  const Instance instance =
      workload.prepare(executor, module, (options.quick ? workload.quick : workload.full).n);
  instance.run();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  out << "first-step: " << elapsed.count() << "\ncheck: " << instance.check() << "\n";
  if (read_text("/proc/self/maps").find("libkiln_compiler") != std::string::npos) {
    out << kCompilerLoaded << "\n";
  }
  out << read_text("/proc/self/status");
}

}  // namespace kiln::bench

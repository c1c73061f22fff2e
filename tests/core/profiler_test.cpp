#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

KILN_ON_EACH_DEVICE(Profiles);

std::uint64_t count_of(const Profile& profile, const std::string& name) {
  const auto found = std::ranges::find(profile.kernels, name, &KernelProfile::name);
  return found == profile.kernels.end() ? 0 : found->count;
}

TEST_P(Profiles, CountLaunchesAndReplaysWhileOn) {
  const Tensor x = exec.zeros<int>({1000});
  const Recording step = exec.record([&] { kernel("add").launch({1000}, x, 1); });
  step.replay();
  EXPECT_ERROR(invalid_state, exec.profile(), "start_profiling");
  exec.start_profiling();
  x.fill(0);
  kernel("add").launch({1000}, x, 1);
  step.replay();
  step.replay();
  const Profile profile = exec.stop_profiling();
  EXPECT_EQ(x.to_vector<int>(), Ints(1000, 3));
  EXPECT_ERROR(invalid_state, exec.profile(), "start_profiling");

  EXPECT_EQ(count_of(profile, "fill"), 1U);
  ASSERT_EQ(count_of(profile, "add"), 3U);
  std::vector<std::chrono::nanoseconds> times;
  for (const ProfileEvent& event : profile.events) {
    if (event.name == "add") times.push_back(event.duration);
  }
  std::ranges::sort(times);
  const KernelProfile& add = *std::ranges::find(profile.kernels, "add", &KernelProfile::name);
  EXPECT_GT(add.min.count(), 0);
  EXPECT_EQ(add.min, times.at(0));
  EXPECT_EQ(add.max, times.at(2));
  EXPECT_EQ(add.total, times[0] + times[1] + times[2]);
  EXPECT_NE(profile.to_string().find("  add\n"), std::string::npos);
}

TEST_P(Profiles, BoundTheTraceButCountEverythingAndLeaveFailures) {
  const Tensor x = exec.zeros<int>({1});
  const Kernel add = kernel("add");
  exec.start_profiling({.max_events = 10});
  for (int i = 0; i < 3000; ++i) add.launch({1}, x, 1);
  const Profile profile = exec.profile();
  EXPECT_EQ(count_of(profile, "add"), 3000U);
  EXPECT_EQ(profile.events.size(), 10U);
  EXPECT_EQ(profile.dropped_events, 2991U);  // One event is the compile.
  kernel("refuse").launch({}, 1);
  exec.stop_profiling();
  EXPECT_ERROR(kernel_failed, exec.wait(), "code 1");
}

TEST_P(Profiles, SaveATraceWhoseTracksDoNotCross) {
  exec.start_profiling();
  const std::string name = "a \"b\"\\\n\xff.cpp";
  exec.compile("#include <kiln/kernel.hpp>\nKILN_KERNEL void f() {}", {}, name);
  const Tensor x = exec.upload(count_up(100));
  kernel("add").launch({100}, x, 1);
  x.to_vector<int>();
  const std::string path = testing::TempDir() + "kiln-trace-" + std::to_string(getpid()) + ".json";
  exec.profile().save_trace(path);
  const auto trace = nlohmann::json::parse(std::ifstream(path));
  std::filesystem::remove(path);

  Texts slices;
  std::map<int, double> track_ends;
  for (const nlohmann::json& event : trace.at("traceEvents")) {
    if (event.at("ph") != "X") continue;
    double& end = track_ends[event.at("tid")];
    EXPECT_GE(event.at("ts").get<double>() + 1e-6, end);
    end = event.at("ts").get<double>() + event.at("dur").get<double>();
    slices.push_back(event.at("cat").get<std::string>() + " " +
                     event.at("name").get<std::string>() + " " +
                     event.value("args", nlohmann::json::object()).dump());
  }
  EXPECT_EQ(slices.size(), 6U);
  for (const char* slice :
       {"compile a \"b\"\\\n\uFFFD.cpp {}", "compile add {}", R"(copy upload {"bytes":400})",
        R"(launch add {"items":100})", R"(copy download {"bytes":400})"}) {
    EXPECT_EQ(std::ranges::count(slices, slice), 1) << slice;
  }
}

struct Notes : ProfilerHook {
  void on_begin(ProfileEventKind /*kind*/, std::string_view name) noexcept override {
    note("begin", name);
  }
  void on_end(ProfileEventKind /*kind*/, std::string_view name) noexcept override {
    note("end", name);
  }
  void on_event(const ProfileEvent& event) noexcept override { note("event", event.name); }
  void note(const std::string& what, std::string_view name) {
    executor->memory_stats();  // It would deadlock under the executor's lock.
    notes.push_back(what + " " + std::string(name));
  }

  const Executor* executor = nullptr;
  Texts notes;
};

TEST_P(Profiles, CallTheCallersHook) {
  const Tensor x = exec.zeros<int>({1});
  kernel("add").launch({1}, x, 1);
  const auto hook = std::make_shared<Notes>();
  hook->executor = &exec;
  exec.start_profiling({.hook = hook});
  kernel("add").launch({1}, x, 1);
  exec.wait();
  EXPECT_EQ(hook->notes, (Texts{"begin add", "end add", "event add"}));
  exec.stop_profiling();
  EXPECT_EQ(hook.use_count(), 1);
}

TEST_P(Profiles, ReportMemoryByAllocation) {
  Ints host(3);
  const std::vector<Tensor> tensors{exec.wrap(host.data(), {3}), exec.empty<float>({16, 32}),
                                    exec.empty<double>({1024}), exec.empty<float>({16, 32})};
  exec.empty<int>({5});
  const MemoryReport report = exec.memory_report();
  EXPECT_EQ(report.device.used_bytes, 12U * 1024);
  EXPECT_TRUE(
      report.to_string().ends_with("      1     8.0 KiB  float64[1024]\n"
                                   "      2     4.0 KiB  float32[16, 32]\n"
                                   "      1        12 B  int32[3] (borrowed)\n"))
      << report.to_string();
}

}  // namespace
}  // namespace kiln::test

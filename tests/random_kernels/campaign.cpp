#include "tests/random_kernels/campaign.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include "tests/random_kernels/compare.hpp"
#include "tests/random_kernels/runner.hpp"
#include "tests/random_kernels/text.hpp"

namespace kiln::random_kernels {
namespace {

// Kernels in one module share the cost of parsing the headers.
constexpr std::size_t kBatchSize = 100;
constexpr unsigned kSecondsPerKernel = 180;
constexpr int kMaxSourcesShown = 3;

using Seeds = std::vector<std::uint64_t>;

// What a child has done, in memory that its parent shares.
struct Progress {
  int position = -1;  // Of the kernel that it is checking, or -1.
  char stage[32] = {};
  bool shows_source = true;
  Tally tally;
};

void report(const RandomKernel& kernel, const Progress& progress, const std::string& fault) {
  std::string text = fill("Seed $0, $1: $2\n", {kernel.seed, progress.stage, fault});
  if (progress.shows_source && progress.tally.wrong < kMaxSourcesShown) {
    text += describe_launch(kernel) + kernel.source + "\n";
  }
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

bool writes_aliased_tensor(const RandomKernel& kernel) {
  return std::ranges::any_of(kernel.parameters, [&](const Parameter& written) {
    return !written.type.starts_with("View<const") &&
           std::ranges::count(kernel.parameters, written.buffer, &Parameter::buffer) > 1;
  });
}

class Batch {
 public:
  Batch(const Campaign& campaign, const Seeds& seeds, Progress& progress)
      : lanes_(campaign.lanes.empty() ? std::vector{0} : campaign.lanes), progress_(progress) {
    for (const std::uint64_t seed : seeds) {
      kernels_.push_back(campaign.generate(seed, campaign.floats()));
    }
    ExecutorOptions config;
    config.cache = {.enabled = !campaign.cache.empty(), .directory = campaign.cache};
    const Executor executor(campaign.device, config);
    reference_ =
        campaign.lanes.empty() ? host_runner(kernels_) : device_runner(executor, kernels_, 1);
    for (const int lanes : lanes_) subjects_.push_back(device_runner(executor, kernels_, lanes));
  }

  void check_all() {
    for (const RandomKernel& kernel : kernels_) {
      ++progress_.position;
      alarm(kSecondsPerKernel);
      try {
        check(kernel);
      } catch (const std::exception& error) {
        report(kernel, progress_, error.what());
        ++progress_.tally.wrong;
      }
    }
    progress_.position = -1;
  }

 private:
  void enter(const std::string& stage) {
    std::snprintf(progress_.stage, sizeof progress_.stage, "%s", stage.c_str());
  }

  void check(const RandomKernel& kernel) {
    enter("in the reference");
    const bool fails = reference_->run(kernel, kernel.range).failure.has_value();
    Tally tally = progress_.tally;
    for (std::size_t build = 0; build < lanes_.size(); ++build) {
      const int lanes = lanes_[build];
      enter(lanes == 0 ? "with the default options" : fill("with $0 lanes", {lanes}));
      const Outcome outcome = subjects_[build]->run(kernel, kernel.range);
      if (const auto difference = find_difference(kernel, *reference_, outcome)) {
        throw std::runtime_error(*difference);
      }
      tally.vectorised[build] += lanes == 0 ? outcome.lanes > 1 : outcome.lanes == lanes;
    }
    ++tally.agreed;
    tally.failing += fails;
    tally.aliased += writes_aliased_tensor(kernel);
    progress_.tally = tally;
  }

  std::vector<int> lanes_;
  Progress& progress_;
  std::vector<RandomKernel> kernels_;
  std::unique_ptr<Runner> reference_;
  std::vector<std::unique_ptr<Runner>> subjects_;
};

[[noreturn]] void run_child(const Campaign& campaign, const Seeds& seeds, Progress& progress) {
  int status = 0;
  try {
    alarm(kSecondsPerKernel * 5);
    Batch(campaign, seeds, progress).check_all();
  } catch (const std::exception& error) {
    std::printf("%s\n", error.what());
    status = 1;
  }
  std::exit(status);  // Not _exit, since the stand-in drivers look for leaks at the exit.
}

std::deque<Seeds> make_batches(const Campaign& campaign) {
  std::deque<Seeds> batches;
  std::map<bool, Seeds> open;
  for (std::uint64_t offset = 0; offset < campaign.count; ++offset) {
    const std::uint64_t seed = campaign.first_seed + offset;
    Seeds& seeds = open[has_bounds_checks(seed)];
    seeds.push_back(seed);
    if (seeds.size() == kBatchSize) batches.push_back(std::exchange(seeds, {}));
  }
  for (const auto& [checks, seeds] : open) {
    if (!seeds.empty()) batches.push_back(seeds);
  }
  return batches;
}

std::string describe_ending(int status) {
  if (WIFEXITED(status)) return fill("the process exited with status $0", {WEXITSTATUS(status)});
  if (WTERMSIG(status) == SIGALRM) return "it did not end in time";
  return fill("the process was killed: $0", {strsignal(WTERMSIG(status))});
}

class Supervisor {
 public:
  explicit Supervisor(const Campaign& campaign)
      : campaign_(campaign), waiting_(make_batches(campaign)) {}

  Tally run() {
    while (!waiting_.empty() || !children_.empty()) {
      if (!waiting_.empty() && std::ssize(children_) < campaign_.jobs) {
        start_child();
      } else {
        collect_child();
      }
    }
    return total_;
  }

 private:
  struct Child {
    Seeds seeds;
    Progress* progress;
  };

  void start_child() {
    void* shared =
        mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) throw std::runtime_error("cannot map memory");
    auto* progress = new (shared) Progress{.shows_source = total_.wrong < kMaxSourcesShown};
    std::fflush(nullptr);
    const pid_t process = fork();
    if (process < 0) throw std::runtime_error("cannot start a process");
    if (process == 0) run_child(campaign_, waiting_.front(), *progress);
    children_[process] = {std::move(waiting_.front()), progress};
    waiting_.pop_front();
  }

  void collect_child() {
    int status = 0;
    const auto node = children_.extract(wait(&status));
    if (node.empty()) return;
    const auto& [seeds, progress] = node.mapped();
    add(progress->tally);
    if (status != 0) {
      ++total_.wrong;
      if (progress->position < 0) {
        std::printf("Seeds %s: %s\n", fill("$0 to $1", {seeds.front(), seeds.back()}).c_str(),
                    describe_ending(status).c_str());
      } else {
        const auto culprit = seeds.begin() + progress->position;
        report(campaign_.generate(*culprit, campaign_.floats()), *progress,
               describe_ending(status));
        if (culprit + 1 != seeds.end()) waiting_.emplace_front(culprit + 1, seeds.end());
      }
    }
    munmap(progress, sizeof(Progress));
  }

  void add(const Tally& tally) {
    total_.agreed += tally.agreed;
    total_.wrong += tally.wrong;
    total_.failing += tally.failing;
    total_.aliased += tally.aliased;
    for (std::size_t build = 0; build < kMaxLaneCounts; ++build) {
      total_.vectorised[build] += tally.vectorised[build];
    }
  }

  const Campaign& campaign_;
  std::deque<Seeds> waiting_;
  std::map<pid_t, Child> children_;
  Tally total_;
};

}  // namespace

Tally run_campaign(const Campaign& campaign) { return Supervisor(campaign).run(); }

}  // namespace kiln::random_kernels

// kiln-random-kernels: checks seeded random kernels against a reference.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>

#include "tests/random_kernels/campaign.hpp"

namespace kiln::random_kernels {
namespace {

void print_sources(const Campaign& campaign) {
  std::vector<RandomKernel> kernels;
  for (std::uint64_t offset = 0; offset < campaign.count; ++offset) {
    RandomKernel kernel = generate_kernel(campaign.first_seed + offset, campaign.floats());
    kernel.source.insert(0, describe_launch(kernel));
    kernels.push_back(std::move(kernel));
  }
  std::fputs(module_source(kernels).c_str(), stdout);
}

bool check(const Campaign& campaign, int least_percent) {
  const Tally tally = run_campaign(campaign);
  std::printf(
      "%d of %d kernels agree with %s. In %d of those an item fails, and %d write to a tensor "
      "that is passed twice.\n",
      tally.agreed, static_cast<int>(campaign.count),
      campaign.lanes.empty() ? "the host's build" : "the build for one lane", tally.failing,
      tally.aliased);
  bool passed = tally.wrong == 0;
  for (std::size_t build = 0; build < campaign.lanes.size() && tally.agreed > 0; ++build) {
    const double percent = 100.0 * tally.vectorised[build] / tally.agreed;
    // With 0 the compiler may decline.
    const bool too_few = campaign.lanes[build] != 0 && percent < least_percent;
    std::printf("With lanes = %d, %.1f%% were vectorised%s.\n", campaign.lanes[build], percent,
                too_few ? ", which is too few" : "");
    passed &= !too_few;
  }
  return passed;
}

}  // namespace
}  // namespace kiln::random_kernels

int main(int argc, char** argv) {
  using namespace kiln::random_kernels;
  Campaign campaign;
  int least_percent = 80;
  bool print = false;
  CLI::App app("Checks seeded random kernels against the host's build of the same source.");
  app.add_option("first", campaign.first_seed, "The first seed")->required();
  app.add_option("count", campaign.count, "How many seeds (1)")->check(CLI::Range(1, 100'000'000));
  app.add_option("--device", campaign.device, "The device to check (auto)");
  app.add_option("--lanes", campaign.lanes, "Check these, as in 4,8,16, against one lane instead")
      ->delimiter(',')
      ->expected(1, kMaxLaneCounts)
      ->check(CLI::IsMember({0, 4, 8, 16, 32}));
  app.add_option("--vectorised", least_percent, "The least percentage that --lanes accepts (80)")
      ->check(CLI::Range(0, 100));
  app.add_option("--jobs", campaign.jobs, "Processes at once (1)")->check(CLI::Range(1, 1024));
  app.add_option("--cache", campaign.cache, "Keep the compiled kernels in this folder");
  app.add_flag("--print", print, "Print the source and run nothing");
  CLI11_PARSE(app, argc, argv);
  try {
    if (!print) return check(campaign, least_percent) ? 0 : 1;
    print_sources(campaign);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln-random-kernels: %s\n", error.what());
    return 1;
  }
}

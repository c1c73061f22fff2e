#include "benchmarks/duels.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

#include "benchmarks/status.hpp"

namespace kiln::bench {

std::pair<double, double> time_both(int runs, const std::function<void()>& own,
                                    const std::function<void()>& peer) {
  std::array<std::vector<double>, 2> times;
  for (int run = 0; run < 2 * (runs + 1); ++run) {
    const auto start = std::chrono::steady_clock::now();
    (run % 2 == 0 ? own : peer)();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (run >= 2) times[run % 2].push_back(time.count());
  }
  for (std::vector<double>& list : times) std::ranges::sort(list);
  return {times[0][runs / 2], times[1][runs / 2]};
}

void require(bool holds, std::string_view name) {
  if (!holds) throw Failure(Status::wrong_answer, "{} gave a wrong result", name);
}

void print_duels(std::span<const Duel> duels, bool json, std::ostream& out) {
  if (!json)
    out << fmt::format("\n{:<14} {:>12} {:>12} {:>6} {:>6}  beside\n", "nanoseconds", "kiln",
                       "peer", "ratio", "target");
  for (const Duel& duel : duels) {
    const double ratio = duel.seconds / duel.peer_seconds;
    if (json) {
      out << fmt::format(
                 R"({{"figure":"{}","unit":"s","kiln":{:.6g},"peer":{:.6g},"ratio":{:.4g},"target":{}}})",
                 duel.name, duel.seconds, duel.peer_seconds, ratio, duel.target)
          << "\n";
    } else {
      out << fmt::format("{:<14} {:>12.1f} {:>12.1f} {:>6.2f} {:>6.2f}  {}{}\n", duel.name,
                         1e9 * duel.seconds, 1e9 * duel.peer_seconds, ratio, duel.target, duel.peer,
                         ratio > duel.target ? "; missed" : "");
    }
  }
}

}  // namespace kiln::bench

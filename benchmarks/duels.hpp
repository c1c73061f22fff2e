// Figures that set one operation of Kiln's beside the plainest way to do the same.
#pragma once

#include <functional>
#include <ostream>
#include <span>
#include <string_view>
#include <utility>

namespace kiln::bench {

struct Duel {
  std::string_view name;
  std::string_view peer;
  double seconds;
  double peer_seconds;
  double target;  ///< The most for their ratio.
};

/// The two take turns, so that both meet the same noise. Each gives the median of its runs.
std::pair<double, double> time_both(int runs, const std::function<void()>& own,
                                    const std::function<void()>& peer);

/// Throws a Failure for a wrong result.
void require(bool holds, std::string_view name);

void print_duels(std::span<const Duel> duels, bool json, std::ostream& out);

}  // namespace kiln::bench

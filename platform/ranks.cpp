#include "platform/ranks.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>
#include <utility>

#include "platform/environment.hpp"
#include "platform/numbers.hpp"

namespace kiln::platform {
namespace {

// Takes a number from the start of `text`.
std::optional<int> take_number(std::string_view& text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

std::optional<int> number_in(const char* name) { return parse_number<int>(environment(name)); }

// Slurm lists the tasks of every node: "4(x2),3" is 4 on each of the first two, and 3 on the third.
std::optional<int> slurm_tasks_here() {
  const std::string value = environment("SLURM_STEP_TASKS_PER_NODE");
  std::string_view list = value;
  for (int node = number_in("SLURM_NODEID").value_or(-1); node >= 0 && !list.empty();) {
    const std::optional<int> tasks = take_number(list);
    std::optional<int> nodes = 1;
    if (list.starts_with("(x")) {
      list.remove_prefix(2);
      nodes = take_number(list);
    }
    if (!tasks || nodes.value_or(0) < 1) break;
    if (node < *nodes) return tasks;
    node -= *nodes;
    const std::size_t comma = list.find(',');
    list = comma == std::string_view::npos ? "" : list.substr(comma + 1);
  }
  return std::nullopt;
}

std::optional<LocalRank> place_of(std::optional<int> rank, std::optional<int> count) {
  if (!rank || !count || *rank < 0 || *rank >= *count) return std::nullopt;
  return LocalRank{*rank, *count};
}

}  // namespace

std::optional<LocalRank> local_rank() {
  constexpr std::array kLaunchers{
      std::pair{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
      std::pair{"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
      std::pair{"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
      std::pair{"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"}};
  for (const auto& [rank, count] : kLaunchers) {
    if (const auto place = place_of(number_in(rank), number_in(count))) return place;
  }
  // Last, since mpirun starts its helpers with srun, and the ranks inherit their variables.
  return place_of(number_in("SLURM_LOCALID"), slurm_tasks_here());
}

int share_of(int processors, LocalRank place) {
  return std::max(1, (processors / place.count) + (place.rank < processors % place.count ? 1 : 0));
}

int own_processors(const CgroupLimits& limits) {
  const int usable = usable_processors(limits);
  const std::optional<LocalRank> place = local_rank();
  if (!place) return usable;
  // A rank may be bound to a core or a socket, but its parent has all that the job has here.
  const int of_job = std::max(usable, usable_processors(limits, getppid()));
  return std::min(usable, share_of(of_job, *place));
}

}  // namespace kiln::platform

// The processes that an MPI launcher started on this machine, which have to share its processors.
#pragma once

#include <optional>

#include "platform/resources.hpp"

namespace kiln::platform {

/// This process's place among them.
struct LocalRank {
  int rank = 0;
  int count = 1;
};

/// From the variables that Open MPI, MPICH, Intel MPI, MVAPICH, Cray's PALS and Slurm's srun set.
/// Nothing outside such a job.
std::optional<LocalRank> local_rank();

/// One rank's part of `processors`. The parts differ by at most one, and none is 0.
int share_of(int processors, LocalRank place);

/// usable_processors(), but in an MPI job at most this rank's share of what its launcher may use.
int own_processors(const CgroupLimits& limits);

}  // namespace kiln::platform

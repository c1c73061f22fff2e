#include "platform/ranks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

namespace kiln::platform {
namespace {

class Ranks : public testing::Test {
 protected:
  void TearDown() override {
    for (const char* name : names_) unsetenv(name);
  }
  void set(const char* name, const char* value) {
    names_.push_back(name);
    setenv(name, value, 1);
  }
  static std::string place() {
    const std::optional<LocalRank> found = local_rank();
    return found ? std::to_string(found->rank) + " of " + std::to_string(found->count) : "none";
  }

 private:
  std::vector<const char*> names_;
};

TEST_F(Ranks, SharesAddUpAndNoneIsEmpty) {
  for (int processors = 1; processors <= 40; ++processors) {
    for (int count = 1; count <= 12; ++count) {
      std::vector<int> shares(count);
      int total = 0;
      for (int rank = 0; rank < count; ++rank) {
        total += shares[rank] = share_of(processors, {rank, count});
      }
      EXPECT_EQ(total, std::max(processors, count));
      EXPECT_GE(std::ranges::min(shares), std::max(1, std::ranges::max(shares) - 1));
    }
  }
}

TEST_F(Ranks, ALauncherOutranksTheSlurmStepThatStartedIt) {
  set("SLURM_LOCALID", "0");
  set("SLURM_NODEID", "0");
  set("SLURM_STEP_TASKS_PER_NODE", "1(x8)");
  EXPECT_EQ(place(), "0 of 1");
  set("MPI_LOCALRANKID", "2");
  set("MPI_LOCALNRANKS", "6");
  EXPECT_EQ(place(), "2 of 6");
}

TEST_F(Ranks, SlurmsListGivesThisNodesTasks) {
  set("SLURM_LOCALID", "1");
  set("SLURM_STEP_TASKS_PER_NODE", "4(x2),3,2");
  for (const auto& [node, expected] : {std::pair{"0", "1 of 4"},
                                       {"1", "1 of 4"},
                                       {"2", "1 of 3"},
                                       {"3", "1 of 2"},
                                       {"4", "none"}}) {
    set("SLURM_NODEID", node);
    EXPECT_EQ(place(), expected) << node;
  }
}

TEST_F(Ranks, NonsenseCountsAsNoJob) {
  set("OMPI_COMM_WORLD_LOCAL_RANK", "3");
  for (const char* count : {"", "0", "3", "-4", "8x", "99999999999"}) {
    set("OMPI_COMM_WORLD_LOCAL_SIZE", count);
    EXPECT_EQ(place(), "none") << count;
    EXPECT_EQ(own_processors({}), usable_processors({}));
  }
}

TEST_F(Ranks, MoreRanksThanProcessorsGetOneEach) {
  set("OMPI_COMM_WORLD_LOCAL_RANK", "99999");
  set("OMPI_COMM_WORLD_LOCAL_SIZE", "100000");
  EXPECT_EQ(own_processors({}), 1);
}

}  // namespace
}  // namespace kiln::platform

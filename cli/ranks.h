#pragma once

#include <functional>
#include <memory>

#include <shrike/detect/train/team.h>

namespace shrike::cli {

/// Hears, on a thread of the team's own, that another rank is gone. The process ends soon after.
using LostRank = std::function<void()>;

/// The ranks that mpirun started, or a team of one if it did not start several. The first kind also
/// gives this process its share of the machine's cores, unless `threads` is above 0.
/// Throws if several were started and this build cannot join them.
///
/// A team that is destroyed by an exception leaves without the others, so mpirun ends the job.
std::unique_ptr<detect::Team> join_team(int threads, LostRank on_lost);

/// Loads Open MPI and joins the ranks. Throws in a build without it.
std::unique_ptr<detect::Team> join_open_mpi(LostRank on_lost);

}  // namespace shrike::cli

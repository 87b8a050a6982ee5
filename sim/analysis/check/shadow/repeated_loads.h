// Two races of global memory that are only warnings. Triton's kernels are full of them, because
// every thread loads a tensor that is smaller than its block, while one alone writes it.
//
//   v = x[0];                         if (count[0] == 0) {
//   if (tid == 0) x[0] = 2 * v;         if (tid == 0) atomicExch(count, 1);
//
// Whether the other threads on the left ever use their value is known only once they have finished,
// so the report waits until then.
#pragma once

#include <boost/container/flat_map.hpp>
#include <map>

#include "sim/analysis/check/explain/conflict.h"
#include "sim/analysis/check/shadow/load_sinks.h"

namespace gpusim::check {

class RepeatedLoads {
 public:
  explicit RepeatedLoads(Findings& findings) : findings_(findings) {}

  /// Of each load and store of global memory.
  void accessed(const Record& record);
  /// True if the conflict is one of these, which this class then reports.
  bool takes_over(const Probe& probe, const Conflict& conflict);
  void cluster_finished(ClusterId cluster);

 private:
  using WarpOp = std::pair<std::uint16_t, const Op*>;

  /// A race that matters if one of `lanes` of the reading warp executes one of the stores.
  struct Suspect {
    const LoadSinks* sinks;
    LaneMask lanes;
    PostponedReport if_used;
    PostponedReport if_unused;
  };
  struct Activity {
    boost::container::flat_map<WarpOp, LaneMask> executed;     ///< Writes, and loads of one number.
    std::map<std::pair<WarpOp, const Op*>, Suspect> suspects;  ///< By the load and the write.

    bool stored(std::uint16_t warp, LaneMask lanes, const LoadSinks& sinks) const;
  };

  Findings& findings_;
  std::map<ClusterId, Activity> clusters_;
  std::map<const Op*, std::optional<LoadSinks>> sinks_;
};

}  // namespace gpusim::check

// A litmus program as a launch of many instances, and what came of them.
#pragma once

#include <cstdint>
#include <vector>

#include "gpusim/trace.h"
#include "hwcheck/litmus/program.h"
#include "hwcheck/litmus/stages.h"

namespace gpusim::hwcheck::litmus {

/// With random delays, warm caches and other traffic, to bring out weak outcomes.
Trace stressed_trace(const Program& program, unsigned instances, std::uint32_t seed);
/// With no delays or traffic, for the simulator, whose seeds make their own.
Trace undelayed_trace(const Program& program, unsigned instances);
/// A few instances, in which each thread starts long after the one before it.
Trace staggered_trace(const Program& program);
/// At least one cluster plays the stage, for about `rounds` rounds in all.
Trace stage_trace(const Stage& stage, unsigned rounds, std::uint32_t seed);

struct Tally {
  std::uint64_t runs = 0;
  std::uint64_t primed = 0;  ///< Runs that saw every flag that the weak outcome sees set.
  std::uint64_t weak = 0;

  /// Counts the instances in the final buffers of one of those traces.
  void add(const Program& program, const std::vector<Bytes>& buffers);
  void add(const Stage& stage, const std::vector<Bytes>& buffers);
};

}  // namespace gpusim::hwcheck::litmus

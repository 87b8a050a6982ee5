// A warp's sequence of cp.async, commits and waits. Each lane reads a copy into its registers as
// soon as a wait guarantees it, and whatever is left after the ending.
#pragma once

#include "tests/properties/cases/kernel.h"

namespace gpusim::cases {

struct CpAsyncStep {
  enum Kind { kCopy, kCommit, kWait };
  enum Source { kWhole, kSourceSize, kIgnoreSource };

  Kind kind = kCopy;
  std::vector<unsigned> active;
  unsigned pending = 0;  ///< Of a wait. The rest is about a copy.
  unsigned size = 4;
  std::string_view cache;
  Source source = kWhole;
  std::vector<unsigned> source_sizes;
  std::vector<unsigned> from;
  std::vector<unsigned> to;
};

struct CpAsync {
  enum Ending { kWaitAll, kMbarrierArrive, kMbarrierArriveNoinc };
  /// Step i is read into the registers at i times this.
  static constexpr unsigned kReadBytes = 16;

  ref::State initial;
  std::vector<CpAsyncStep> steps;
  Ending ending = kWaitAll;
};

CpAsync random_cp_async(Dice& dice);
Trace to_trace(const CpAsync& sequence);

}  // namespace gpusim::cases

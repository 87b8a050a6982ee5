// What one warp has done with each flag. The manual lets a later access to the same address finish
// a release or acquire pattern, even if another thread has overwritten the flag in between.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <unordered_map>

#include "sim/analysis/check/order/releases.h"

namespace gpusim::check {

/// The releases that an address carries. Addresses with the same past writes share one.
struct ReleaseSequence {
  Releases releases;
  std::uint64_t number = 0;  ///< Atomics keep it, so the later of two with one number holds more.
};
using SequencePtr = std::shared_ptr<const ReleaseSequence>;

struct FlagMemory {
  /// A releasing write, which a later relaxed one repeats.
  struct Released {
    LaneMask lanes;
    Scope scope;
    Knowledge known;
  };
  /// A relaxed read, which a later acquiring one completes.
  struct Seen {
    LaneMask lanes;
    Scope scope;
    SequencePtr sequence;
  };
  template <class Entry>
  using ByAddress = std::unordered_map<std::uint64_t, boost::container::small_vector<Entry, 1>>;

  ByAddress<Released> released;
  ByAddress<Seen> seen;
};

}  // namespace gpusim::check

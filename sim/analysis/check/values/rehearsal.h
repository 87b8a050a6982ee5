// Finds out which bits of an operation's results depend on its suspect inputs, by running its own
// handler on a spare warp with those inputs varied. So no instruction needs a rule of its own: a
// mask ends a doubt, a shuffle moves it, and a matrix product keeps it within its row.
#pragma once

#include <boost/container/small_vector.hpp>
#include <span>
#include <vector>

#include "sim/analysis/check/values/suspect_bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/turns.h"

namespace gpusim::check {

/// An operand's words, as suspect_registers.h counts them.
using Words = boost::container::small_vector<std::uint32_t, kMaxLanes>;

Words read_words(const Warp& warp, Slot slot, const RegisterUse& use);

/// Whether the old value of an operand can show in the results.
inline bool is_input(const RegisterUse& use) { return use.reads || use.writes_partly; }

class Rehearsal {
 public:
  struct Operand {
    Words values;
    Words suspect;  ///< Empty if no bit is.
    // What vary() finds for each word of a result:
    Words changed;
    Words blame;  ///< Bit i % 32 is set if operand i may have changed it.
  };

  /// Shared memory that a matrix product reads.
  struct Tiles {
    std::span<const Piece> pieces;
    std::vector<SuspectBytes::Stretch> suspect;
  };

  explicit Rehearsal(const LaunchContext& launch);

  /// Runs `op` as `lanes` of `warp` would, with one operand for each of its slots, and replaces the
  /// values of its results. False if it faults.
  bool evaluate(const Warp& warp, const Op& op, LaneMask lanes, std::span<Operand> operands);

  /// Fills in `changed` and `blame`.
  void vary(const Warp& warp, const Op& op, LaneMask lanes, std::span<Operand> operands,
            const Tiles& tiles);

 private:
  class Trial;

  Warp& stand_in_for(const Warp& warp);

  ExecutionOptions unobserved_;
  LaunchContext launch_;
  Turns turns_;
  Cluster cluster_;
};

}  // namespace gpusim::check

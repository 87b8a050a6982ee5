// Finds out which bits of an operation's results depend on its suspect inputs, by running its own
// handler on a spare warp with those inputs varied. So no instruction needs a rule of its own: a
// mask ends a doubt, a shuffle moves it, and a matrix product keeps it within its row.
#pragma once

#include <boost/container/small_vector.hpp>
#include <span>
#include <vector>

#include "sim/analysis/check/values/suspect_bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"
#include "sim/core/machine/turns.h"

namespace gpusim::check {

/// An operand's words, as suspect_registers.h counts them.
using Words = boost::container::small_vector<std::uint32_t, kMaxLanes>;

Words read_words(const Warp& warp, Slot slot, const RegisterUse& use);

/// The lanes in which an operation's address is in `space`, which is kLocal or kShared.
/// `words_of(i)` gives the words of operand i, or none if they are unknown.
template <class WordsOf>
LaneMask lanes_that_reach(Space space, const Warp& warp, const Op& op, WordsOf words_of) {
  const Space named = warp.kernel().traits_of(op).space;
  if (named != Space::kGeneric)
    return named == space || (is_shared(named) && is_shared(space)) ? ~LaneMask{0} : 0;
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  LaneMask lanes = 0;
  for (unsigned i = 0; i < uses.size(); ++i) {
    if (!uses[i].is_address || uses[i].bits != 64) continue;
    const Words words = words_of(i);
    for (unsigned word = warp.width(); word < words.size(); ++word) {
      if (words[word] == window_of(warp, space) >> 32) lanes |= lane_bit(word - warp.width());
    }
  }
  return lanes;
}

/// Whether the old value of an operand can show in the results.
inline bool is_input(const RegisterUse& use) { return use.reads || use.writes_partly; }

class Rehearsal {
 public:
  struct Operand {
    Words values;
    Words suspect;             ///< Empty if no bit is.
    std::vector<Facts> facts;  ///< One for each of `suspect`.
    // What vary() finds for each word of a result:
    Words changed;
    Words blame;               ///< Bit i % 32 is set if operand i may have changed it.
    std::vector<Facts> found;  ///< Empty unless Numbers::derive() has found some.
  };

  /// Shared memory that a matrix product reads.
  struct Tiles {
    std::span<const Piece> pieces;
    std::vector<SuspectBytes::Stretch> suspect;
  };

  /// What one lane of a store writes.
  struct Target {
    unsigned lane = 0;
    std::uint64_t address = 0;
    std::uint32_t bytes = 0;
  };

  explicit Rehearsal(const LaunchContext& launch);

  /// Runs `op` as `lanes` of `warp` would, with one operand for each of its slots, and replaces the
  /// values of its results. False if it faults.
  bool evaluate(const Warp& warp, const Op& op, LaneMask lanes, std::span<Operand> operands);

  /// Adds where a store would go, which must be shared memory. False if it faults.
  bool find_targets(const Warp& warp, const Op& op, LaneMask lanes, std::span<Operand> operands,
                    std::vector<Target>& targets);

  /// Fills in `changed` and `blame`.
  void vary(const Warp& warp, const Op& op, LaneMask lanes, std::span<Operand> operands,
            const Tiles& tiles);

 private:
  class Trial;

  struct StoreLog final : Observer {
    void before_access(const Warp& warp, const Op& op, const Request& request,
                       const Access& access) override;
    std::vector<Target> targets;
  };

  Warp& stand_in_for(const Warp& warp);

  StoreLog stores_;
  ExecutionOptions options_{.observers = {&stores_}};
  LaunchContext launch_;
  Turns turns_;
  Cluster cluster_;
};

}  // namespace gpusim::check

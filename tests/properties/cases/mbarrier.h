// A legal sequence of operations on block 0's mbarrier. After step i, that block's thread 0 puts
// four words in its registers at 16 i: the tests of parity 0 and 1, the test of the newest token if
// that is defined, and the pending_count of a noComplete arrival.
#pragma once

#include <optional>

#include "ref/mbarrier.h"
#include "tests/properties/cases/kernel.h"

namespace gpusim::cases {

struct MbarrierStep {
  enum Kind { kArrive, kArriveNoComplete, kArriveExpectTx, kExpectTx, kCompleteTx };

  Kind kind = kArrive;
  bool drops = false;
  int amount = 1;       ///< Arrivals or bytes.
  unsigned lanes = 1;   ///< How many execute it.
  bool remote = false;  ///< Block 1 executes it.
  bool generic = false;

  bool arrives() const { return kind <= kArriveExpectTx; }
  /// With several lanes, thread 0's token would depend on their order.
  bool gives_token() const { return arrives() && !remote && lanes == 1; }
};

struct MbarrierSequence {
  ref::State initial;
  int count = 1;
  std::vector<MbarrierStep> steps;
};

/// The reference mbarrier, taken through steps.
struct MbarrierReplay {
  ref::Mbarrier mbarrier;
  std::optional<ref::Mbarrier::Token> token;  ///< The newest, for as long as it may be tested.

  void apply(const MbarrierStep& step);
};

MbarrierSequence random_mbarrier_sequence(Dice& dice);
Trace to_trace(const MbarrierSequence& sequence);

}  // namespace gpusim::cases

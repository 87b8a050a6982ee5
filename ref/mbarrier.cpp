#include "ref/mbarrier.h"

namespace gpusim::ref {

Mbarrier::Token Mbarrier::arrive(int count) {
  const Token before{phase, pending};
  pending -= count;
  complete_phase_if_due();
  return before;
}

Mbarrier::Token Mbarrier::arrive_drop(int count) {
  expected -= count;
  return arrive(count);
}

void Mbarrier::expect_tx(int bytes) {
  tx_count += bytes;
  complete_phase_if_due();
}

void Mbarrier::complete_phase_if_due() {
  if (pending != 0 || tx_count != 0) return;
  ++phase;
  pending = expected;
}

}  // namespace gpusim::ref

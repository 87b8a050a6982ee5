// One thread issues asynchronous tcgen05 instructions and commits them, and some blocks wait.
#pragma once

#include <string>
#include <vector>

#include "hwcheck/families/tcgen05/allocation.h"

namespace gpusim::hwcheck::tcgen05 {

class Issuer {
 public:
  /// Whatever the threads have written until now is there for the instructions to read.
  Issuer(Probe& probe, Dice& dice, const Allocation& allocation,
         const std::vector<std::string>& instructions);

  /// Returns the first block of the group that issues.
  unsigned draw(Dice& dice, Case& drawn) const;
  /// Which blocks' mbarriers the commit arrives on.
  void model(State& state) const;

 private:
  Mnemonic commit_;
  unsigned group_;
  unsigned blocks_;
};

}  // namespace gpusim::hwcheck::tcgen05

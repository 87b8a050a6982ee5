// An LDS barrier for a copy to arrive at, and a wave that may wait for nothing else.
#pragma once

#include "hwcheck/families/amd/wave.h"

namespace gpusim::hwcheck::amdgcn {

/// It lies in the first kLdsLead bytes of the array "lds".
class CopyBarrier {
 public:
  /// The kernel sets it up. If `is_polled`, the next arrival completes its phase.
  CopyBarrier(Wave& wave, bool is_polled);

  bool is_polled() const { return is_polled_; }
  /// A vector register.
  std::string address() const { return address_.name(); }
  /// If it is polled: waits for that phase, then reads a dword after the lead in each lane.
  void await(Wave& wave) const;

  /// Returns its address.
  unsigned draw(Dice& dice, Case& drawn) const;
  /// What the kernel does in one workgroup, before the copy and after it.
  ref::Place model_setup(State& state, unsigned block) const;
  void model_await(State& state, unsigned block) const;

 private:
  bool is_polled_;
  Range address_;
  Range seen_;
};

}  // namespace gpusim::hwcheck::amdgcn

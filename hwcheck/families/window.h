// The memory that a probe's instruction accesses, in any state space, and the ways to its address.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "hwcheck/fuzz/case.h"
#include "hwcheck/fuzz/mnemonic.h"

namespace gpusim::hwcheck {

/// Nothing if `op` takes a generic address.
std::optional<ref::Space> space_of(const Mnemonic& op);
/// The space that `op` names, or else one of those that its generic address may point to.
ref::Space choose_space(Dice& dice, const Mnemonic& op, std::initializer_list<ref::Space> spaces);
std::string_view to_string(ref::Space space);

/// Declares the array "memory", each thread's drawn "offset" in it and, for Space::kCluster, the
/// drawn rank of the "peer" whose memory it means.
class Window {
 public:
  /// `memory` gives the size in bytes, the input and the output. Local and constant memory are
  /// smaller, and the constants are part of the code.
  Window(Probe& probe, Dice& dice, ref::Space space, Array memory);

  ref::Space space() const { return space_; }
  unsigned bytes() const { return bytes_; }

  /// %at has the thread's address in the window's own space. These return another register with
  /// it: generic, or as `op` takes it by a route that the dice pick, which may be the 32-bit
  /// %narrow.
  std::string generic_address(Probe& probe) const;
  std::string address_for(Probe& probe, Dice& dice, const Mnemonic& op) const;
  /// To be called after the last access.
  void close(Probe& probe) const;

  /// Draws the peers, if there are any, and stores the offsets.
  void aim(Dice& dice, Case& drawn, const std::vector<unsigned>& offsets) const;
  /// Where a thread's address points.
  ref::Place place(State& state, unsigned thread) const;

 private:
  void declare_constants(Probe& probe, Dice& dice);

  ref::Space space_;
  unsigned bytes_;
  unsigned blocks_;
  unsigned block_threads_;
  Registers frame_;
  mutable ref::Memory constants_;  ///< A ref::Place cannot point to what is const.
};

}  // namespace gpusim::hwcheck

// The registers that a block's warps hand to each other, as with setmaxnreg.
//
// A block owns what it was launched with, and nothing is free at first. If three warps start with
// 168 registers for each thread and one goes down to 40, the others can go up to 232 each. A warp
// that asks for more than is free waits until others give theirs up, or exit.
#pragma once

#include <string>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim {

class RegisterPool {
 public:
  void reset();
  /// How many each thread of `warp` has. The kernel's resources must be known, here and below.
  unsigned held_by(const Warp& warp);
  /// Gives each thread of `warp` that many. Holds `lanes` at `op` until they are free.
  void resize(Warp& warp, const Op& op, LaneMask lanes, unsigned registers);
  void warp_exited(const Warp& warp);

  bool holds(const Warp& warp) const;
  /// For reports on a warp that holds(): "waits for 72 more registers for each thread, ...".
  std::string describe(const Warp& warp) const;

 private:
  struct Request {
    Warp* warp;
    LaneMask lanes;
    unsigned registers;
  };

  bool grant(const Warp& warp, unsigned registers);
  void serve_requests();

  std::vector<unsigned> held_;  // By warp. Empty until the pool is first used.
  unsigned free_ = 0;           // Like those, counted for one thread of each warp.
  std::vector<Request> requests_;
};

}  // namespace gpusim

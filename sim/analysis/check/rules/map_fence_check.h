// What the manual asks of tensormap fences beyond what Hopper needs: scopes that hold both the
// writer and the user of a map, and an acquire even for a map from before the launch. A map that
// the launch changes with no fences at all is found by the race check.
#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "sim/analysis/check/access/record.h"
#include "sim/analysis/check/findings/findings.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim::check {

class MapFenceCheck {
 public:
  explicit MapFenceCheck(Findings& findings) : findings_(findings) {}

  void launch_started() { widest_.clear(); }
  void fenced(const Warp& warp, const Home& home, const Op& op, LaneMask lanes, const Fence& fence);
  /// `write` is the launch's latest write to the copy's map, or null.
  void used(const InFlight& flight, const Home& home, const Record* write);

 private:
  struct Widest {
    Scope scope = Scope::kBlock;
    const Op* op = nullptr;
    unsigned warp = 0;
    LaneMask lanes = 0;
  };

  /// A block's widest acquire of the map at `address`, or for 0 its widest release. May be null.
  const Widest* find(const Home& home, std::uint64_t address) const;

  Findings& findings_;
  std::map<std::tuple<ClusterId, unsigned, std::uint64_t>, Widest> widest_;
};

}  // namespace gpusim::check

// What the manual asks of tensormap fences beyond what Hopper needs: scopes that hold both the
// writer and the user of a map, and an acquire even for a map from before the launch. That is an
// error if a GPU may have cached an older map from the same address. A map that the launch changes
// with no fences at all is found by the race check.
#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "sim/analysis/check/access/record.h"
#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/program/ledger.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim::check {

class MapFenceCheck {
 public:
  MapFenceCheck(Findings& findings, Ledger& ledger) : findings_(findings), ledger_(ledger) {}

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
  Ledger& ledger_;
  std::map<std::uint64_t, bool> rewritten_;  // Whether an earlier launch used another map there.
  std::map<std::tuple<ClusterId, unsigned, std::uint64_t>, Widest> widest_;
};

}  // namespace gpusim::check

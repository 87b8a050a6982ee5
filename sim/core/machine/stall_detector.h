// Decides when a cluster that keeps running is in truth going nowhere.
//
// The proof is a cycle: the cluster's whole state comes back, with global memory untouched. Taking
// its fingerprint is costly, so that happens only in short, ever rarer windows.
#pragma once

#include <cstdint>

namespace gpusim {

class Cluster;

class StallDetector {
 public:
  void reset() { *this = {}; }
  /// Call it after each round that looks like waiting. True once a cycle is certain.
  bool finds_cycle(const Cluster& cluster);

 private:
  // A wait that others soon end, as at a grid's barrier, takes no fingerprint.
  static constexpr std::uint64_t kFirstWindow = 3;

  std::uint64_t round_ = 0;
  std::uint64_t next_window_ = kFirstWindow;
  std::uint64_t window_end_ = 0;
  std::uint64_t anchor_ = 0;  // The fingerprint at the window's start.
};

}  // namespace gpusim

// A sub-group on the host, with no threads. The lanes run one after the other, and a shuffle gives
// what the other lane offered at that point in the round before, or 0. Once a round offers the
// same values again, every shuffle in it gave the true value.
#pragma once

#include <gpusim/testing/matrix_warp.h>

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace port {

class HostGroup {
 public:
  /// Runs `body(group, warp)` as every lane.
  template <class Body>
  static void run(gpusim::MatrixWarp& warp, Body body) {
    const gpusim::MatrixWarp start = warp;
    HostGroup group;
    do {
      warp = start;
      group.earlier_ = std::exchange(group.offers_, {});
      for (group.lane_ = 0; group.lane_ < kLanes; ++group.lane_) body(group, warp);
    } while (group.offers_ != group.earlier_);
  }

  unsigned lane() const { return lane_; }

  std::uint32_t shuffle(std::uint32_t value, unsigned from_lane) {
    const std::size_t turn = offers_[lane_].size();
    offers_[lane_].push_back(value);
    const std::vector<std::uint32_t>& theirs = earlier_.at(from_lane);
    return turn < theirs.size() ? theirs[turn] : 0;
  }

 private:
  static constexpr unsigned kLanes = gpusim::MatrixWarp::kLanes;
  using Offers = std::array<std::vector<std::uint32_t>, kLanes>;

  unsigned lane_ = 0;
  Offers offers_;
  Offers earlier_;
};

}  // namespace port

// Shows accesses within one block to be ordered, by its barriers alone and with no clocks.
//
// A *stamp* says when an access was made and by whom. Time is counted for each warp, and goes up at
// a warp barrier; a barrier of the whole block puts all earlier times in the past. "Whom" is a node
// in a binary tree over the threads, written as the middle of its range with thread t at 2t + 1:
//
//   threads 0 and 1 are 1 and 3, both are 2, and threads 0 to 3 are 4.
//
// So any number of readers fit one stamp, which may then name threads that did not read. Like all
// else here, that errs on the side of doubt.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/machine/access.h"

namespace gpusim::check {

using Stamp = std::uint32_t;  ///< From the top: time, mode and node. 0 is none.

/// The stamps of a few bytes.
struct Cell {
  Stamp exclusive = 0;  ///< Every later access must follow it: the latest store.
  Stamp common = 0;     ///< The loads, or the atomics, since then.
};

enum class Mode : Stamp {
  kRead = 0,
  kNoncoherent = 1 << 12,
  kUpdate = 2 << 12,
  kWrite = 3 << 12,
};

/// A cell for every 1 to 16 bytes, as the narrowest access so far demands.
class Cells {
 public:
  /// Adds cells without stamps, up to that many bytes.
  void cover(std::size_t bytes) {
    if (bytes >> shift_ > cells_.size()) cells_.resize(bytes >> shift_);
  }
  void clear() { cells_.clear(); }
  /// Call it before each access.
  void suit(const Request& request, const Access& access) {
    if (((request.bytes | request.alignment) & ((1U << shift_) - 1)) != 0)
      split_for(request, access);
  }
  unsigned shift() const { return shift_; }
  std::span<Cell> of(std::size_t offset, std::size_t bytes) {
    return {&cells_[offset >> shift_], bytes >> shift_};
  }
  /// Moves all stamps to the earliest time.
  void age();

 private:
  void split_for(const Request& request, const Access& access);

  std::vector<Cell> cells_;
  unsigned shift_ = 4;
};

class BlockTime {
 public:
  static constexpr Stamp kTick = 1 << 14;

  /// The lanes from `first` up to `end`, as nodes, have all met at `time`.
  struct Group {
    Stamp time = 0;
    std::uint16_t first = 0;
    std::uint16_t end = 0;
  };

  struct WarpTime {
    Stamp now = 0;
    Stamp met = 0;             ///< When all its lanes last did.
    bool has_stamped = false;  ///< At the time `now`.
    LaneMask lanes = 0;
    std::array<Group, kMaxLanes> groups;  ///< Each lane's latest.
  };

  void block_started(const Block& block);
  void block_met();
  void lanes_met(const Warp& warp, LaneMask lanes);

  /// If so when the block has just met, age its cells and then restart().
  bool is_late() const { return met_ >= ~Stamp{0} / 2; }
  void restart() { set_all(2 * kTick); }

  Stamp met() const { return met_; }
  WarpTime& of(const Warp& warp) { return warps_[warp.index()]; }

 private:
  void set_all(Stamp now);

  Stamp met_ = kTick;
  std::vector<WarpTime> warps_;
};

/// Checks and stamps the cells of one access.
class Stamper {
 public:
  /// `is_collective` says that no single lane makes the access.
  Stamper(BlockTime& time, const Warp& warp, Mode mode, bool is_collective);

  /// `cells` are a part of the run's, from its cell number `skipped` on. False if some stamp there
  /// may not be ordered before the access.
  bool touch(std::span<Cell> cells, LaneRun run, unsigned cells_per_lane,
             unsigned skipped = 0) const;
  /// The same for a whole access, whose base is at byte `base` of the cells.
  bool touch(Cells& cells, std::size_t base, std::uint32_t bytes, const Access& access) const;

 private:
  static constexpr Stamp kNode = (1 << 12) - 1;
  static constexpr Stamp kMode = 3 << 12;
  static constexpr auto kNoncoherent = static_cast<Stamp>(Mode::kNoncoherent);
  static constexpr auto kUpdate = static_cast<Stamp>(Mode::kUpdate);

  static Stamp hull(Stamp one, Stamp other) {
    const Stamp size = std::bit_floor((one ^ other) | (one & -one) | (other & -other));
    return (one & -(2 * size)) | size;
  }
  static bool touch_own(Cell* __restrict cells, std::size_t count, const Stamper& stamper,
                        Stamp first, unsigned skipped, unsigned lane_shift);

  Stamp node_of(unsigned lane) const { return first_node_ + 2 * lane + 1; }
  template <Mode kAccessMode>
  static bool touch_lanes(Stamper stamper, Cell* cells, std::size_t base, unsigned shift,
                          unsigned cells_per_lane, const Access& access);

  /// Whether `stamp` comes before all the threads of `node`, which holds `lane`.
  [[gnu::always_inline]] bool is_before(Stamp stamp, Stamp node, unsigned lane) const {
    if (stamp < block_met_) return true;
    const Stamp other = stamp & kNode;
    if (other == node && node % 2 != 0) return true;
    if (other - first_node_ - 1 >= 2 * width_ - 1) return false;
    if (stamp < warp_.met) return true;
    const BlockTime::Group& group = warp_.groups[lane];
    const auto is_inside = [&](Stamp one) {
      return one - (one & -one) >= group.first && one + (one & -one) <= group.end;
    };
    return stamp < group.time && is_inside(other) && is_inside(node);
  }

  [[gnu::always_inline]] bool touch(Cell& cell, Stamp node, unsigned lane) const {
    if (!is_before(cell.exclusive, node, lane)) return false;
    const Stamp common = cell.common;
    const auto mode = static_cast<Stamp>(mode_);
    // No barrier orders a non-coherent load. Only its own thread may write its bytes, afterwards.
    const bool is_noncoherent = (common & kMode) == kNoncoherent;
    if (mode_ == Mode::kWrite) {
      cell = {now_ | node};
      return is_noncoherent ? (common & kNode) == node && node % 2 != 0
                            : is_before(common, node, lane);
    }
    if (mode_ == Mode::kNoncoherent || is_noncoherent) {
      cell.common = now_ | kNoncoherent | (common != 0 ? hull(common & kNode, node) : node);
      return mode_ != Mode::kNoncoherent || cell.exclusive == 0;
    }
    const bool differs = (common & kMode) != mode;
    if (!is_before(common, node, lane)) {
      cell.common = now_ | mode | hull(common & kNode, node);
      return !differs;
    }
    if (differs && common >= block_met_) cell.exclusive = common;
    cell.common = now_ | mode | node;
    return true;
  }

  const BlockTime::WarpTime& warp_;
  Stamp block_met_;
  Stamp now_;
  Stamp first_node_;
  unsigned width_;
  Mode mode_;
  bool is_collective_;
};

}  // namespace gpusim::check

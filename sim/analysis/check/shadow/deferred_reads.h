// A short cut for the classic tiled kernel, in which phases of shared reads and phases of shared
// writes alternate between __syncthreads().
//
// While every write lies behind a barrier that the whole block passed, a read cannot be in
// conflict. It matters only to a write before the next such barrier, so it is merely listed, and
// the list is usually thrown away unread.
#pragma once

#include <utility>
#include <vector>

#include "sim/analysis/check/access/record.h"

namespace gpusim::check {

class DeferredReads {
 public:
  struct Read {
    const Warp* warp;
    const Op* op;
    std::uint64_t serial;
    std::uint64_t base;
    ShapePtr shape;
    Epoch epoch;
  };

  /// `possible` is false if other blocks or another proxy may write: no barrier settles those.
  explicit DeferredReads(bool possible) : possible_(possible), open_(possible) {}

  bool open() const { return open_ && reads_.size() < kMaxReads; }
  void add(Read read) { reads_.push_back(std::move(read)); }

  void whole_block_met() {
    reads_.clear();
    open_ = possible_;
  }
  /// Stops deferring for good. A transfer calls for this, because it outlasts barriers.
  void give_up() { possible_ = open_ = false; }

  /// Passes the listed reads to `remember`, and defers no more until the whole block meets again.
  /// Call it before any other access to shared memory.
  template <class Remember>
  void close(Remember remember) {
    open_ = false;
    for (const Read& read : reads_) remember(read);
    reads_.clear();
  }

 private:
  static constexpr std::size_t kMaxReads = 1 << 16;

  bool possible_;
  bool open_;
  std::vector<Read> reads_;
};

}  // namespace gpusim::check

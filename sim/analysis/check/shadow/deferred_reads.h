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

  /// Not `possible` if other blocks or another proxy may write: a barrier does not settle those.
  explicit DeferredReads(bool possible) : possible_(possible), open_(possible) {}

  bool open() const { return open_ && reads_.size() < kMaxReads; }
  void add(Read read) { reads_.push_back(std::move(read)); }

  void whole_block_met() {
    reads_.clear();
    open_ = possible_;
  }
  /// A transfer outlasts barriers.
  void give_up() { possible_ = open_ = false; }

  /// Before any other access to the memory: hands over the reads, and takes no more for now.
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

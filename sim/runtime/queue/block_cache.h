// The hazard of a caching allocator such as torch's, which gives a freed block to the next tensor
// of the same stream at once.
//
//   stream 2: reads x     host: frees x, allocates y     stream 1: writes y
//
// That is a race unless x.record_stream() has held the block back. gpusim gives each tensor memory
// of its own, so that its bounds are exact. A new tensor then inherits the unfinished accesses to
// every freed block that it would fit into.
#pragma once

#include <vector>

#include "sim/analysis/check/program/ledger.h"

namespace gpusim {

/// The freed blocks of one stream.
class BlockCache {
 public:
  /// `over` is what must have finished before the block is given out again.
  void add(const Allocation& freed, const check::Ledger& ledger, const check::Past& over);
  void hand_on(const Allocation& fresh, check::Ledger& ledger);

 private:
  struct Use {
    std::uint64_t block_bytes;
    check::TouchPtr touch;

    bool stands_for(const Use& other) const;
  };

  std::vector<Use> uses_;  // None stands for another.
};

}  // namespace gpusim

// cp.async, the bulk copies, st.async and red.async: what they write, and when it is there.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "ref/memory.h"
#include "ref/reduction.h"

namespace gpusim::ref {

/// Reads only `source_size` bytes, and makes up `size` with zeros. ignore-src is a size of 0.
void cp_async(Place to, Place from, unsigned size, unsigned source_size);

/// cp.async.bulk and st.async or, with a reduction, cp.reduce.async.bulk and red.async. A multicast
/// is one of these for each block in its mask. The mbarrier of the block written gets `size` bytes.
void bulk_copy(Place to, Place from, unsigned size, const std::optional<Reduction>& reduction);

/// With .cp_mask: bit i says whether byte i of each 16 is copied.
void masked_bulk_copy(Place to, Place from, unsigned size, unsigned mask);

/// The commit groups of one thread. The caller numbers the copies.
class CommitGroups {
 public:
  void issue(unsigned copy) { uncommitted_.push_back(copy); }
  /// Makes a group even of no copies.
  void commit();
  /// The copies that wait_group newly guarantees: those of all but the newest `pending` groups.
  std::vector<unsigned> wait(std::size_t pending);

 private:
  std::vector<unsigned> uncommitted_;
  std::deque<std::vector<unsigned>> groups_;
};

}  // namespace gpusim::ref

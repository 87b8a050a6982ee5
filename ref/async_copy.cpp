#include "ref/async_copy.h"

#include <utility>

namespace gpusim::ref {

void cp_async(Place to, Place from, unsigned size, unsigned source_size) {
  for (unsigned i = 0; i < size; ++i) to.set(kB8, i, i < source_size ? from.get(kB8, i) : 0);
}

void bulk_copy(Place to, Place from, unsigned size, const std::optional<Reduction>& reduction) {
  const Type type = reduction ? reduction->type : kB8;
  for (unsigned i = 0; i < size / type.bytes(); ++i) {
    const Word operand = from.get(type, i);
    to.set(type, i, reduction ? reduce(*reduction, to.get(type, i), operand) : operand);
  }
}

void masked_bulk_copy(Place to, Place from, unsigned size, unsigned mask) {
  for (unsigned i = 0; i < size; ++i) {
    if ((mask >> i % 16 & 1) != 0) to.set(kB8, i, from.get(kB8, i));
  }
}

void CommitGroups::commit() { groups_.push_back(std::exchange(uncommitted_, {})); }

std::vector<unsigned> CommitGroups::wait(std::size_t pending) {
  std::vector<unsigned> complete;
  for (; groups_.size() > pending; groups_.pop_front()) {
    complete.insert(complete.end(), groups_.front().begin(), groups_.front().end());
  }
  return complete;
}

}  // namespace gpusim::ref

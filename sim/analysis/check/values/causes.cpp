#include "sim/analysis/check/values/causes.h"

#include <algorithm>
#include <iterator>

namespace gpusim::check {

Causes CauseSets::intern(Set set) {
  const auto [entry, is_new] = numbers_.try_emplace(set, 2 * sets_.size());
  if (is_new) sets_.push_back(std::move(set));
  return entry->second;
}

Causes CauseSets::join_sets(Causes a, Causes b) {
  const auto [entry, is_new] = joins_.try_emplace(std::uint64_t{a / 2} << 32 | b / 2);
  if (!is_new) return entry->second;
  const Set& one = (*this)[a];
  const Set& other = (*this)[b];
  Set both{.store = other.store ? other.store : one.store};
  std::set_union(one.sources.begin(), one.sources.end(), other.sources.begin(), other.sources.end(),
                 std::back_inserter(both.sources));
  return entry->second = intern(std::move(both));
}

}  // namespace gpusim::check

// What one warp has done with each flag. The manual lets a later access to the same address finish
// a release or acquire pattern, even if another thread has overwritten the flag in between.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory>
#include <utility>

#include "sim/analysis/check/order/releases.h"

namespace gpusim::check {

/// Entries by address. Few warps ever look one up, so they are only listed until one does.
template <class Entry>
class ByAddress {
 public:
  using Entries = boost::container::small_vector<Entry, 1>;

  bool empty() const { return listed_.empty() && !index_; }

  void add(std::uint64_t address, Entry entry) {
    constexpr std::size_t kMostListed = 1024;
    if (!listed_.empty() && listed_.back().first == address &&
        replaces(entry, listed_.back().second))
      return void(listed_.back().second = std::move(entry));
    if (listed_.size() == kMostListed) index_listed();
    listed_.emplace_back(address, std::move(entry));
  }

  /// Null if the address has never had any.
  Entries* find(std::uint64_t address) {
    index_listed();
    const auto found = index_->find(address);
    return found != index_->end() ? &found->second : nullptr;
  }

 private:
  using Index = boost::unordered_flat_map<std::uint64_t, Entries>;

  static bool replaces(const Entry& entry, const Entry& old) {
    return (old.lanes & ~entry.lanes) == 0 && old.scope <= entry.scope && entry.includes(old);
  }

  void index_listed() {
    if (!index_) index_ = std::make_unique<Index>();
    for (std::pair<std::uint64_t, Entry>& one : listed_) {
      Entries& entries = (*index_)[one.first];
      const auto is_replaced = [&](const Entry& old) { return replaces(one.second, old); };
      entries.erase(std::remove_if(entries.begin(), entries.end(), is_replaced), entries.end());
      entries.push_back(std::move(one.second));
    }
    listed_.clear();
  }

  BlockVector<std::pair<std::uint64_t, Entry>> listed_;
  std::unique_ptr<Index> index_;
};

struct FlagMemory {
  /// A releasing write, which a later relaxed one repeats.
  struct Released {
    LaneMask lanes;
    Scope scope;
    Knowledge known;

    static bool includes(const Released& /*earlier*/) { return true; }
  };
  /// A relaxed read, which a later acquiring one completes.
  struct Seen {
    LaneMask lanes;
    Scope scope;
    std::uint64_t sequence;  ///< The number of the one that it saw.
    KnowledgeByScope visible;

    bool includes(const Seen& earlier) const { return earlier.sequence == sequence; }
  };

  ByAddress<Released> released;
  ByAddress<Seen> seen;
};

}  // namespace gpusim::check

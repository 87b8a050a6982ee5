// Why a value is suspect: the set of sources that it came from. Each set is stored once, so that a
// register or a word of memory needs only its number.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/core/base/splitmix.h"

namespace gpusim::check {

/// An index into Sources, or in a replay a RaceId.
using SourceId = std::uint32_t;

/// Names a set in CauseSets. The lowest bit says that the value is no mere copy of its sources.
using Causes = std::uint32_t;
inline constexpr Causes kNoCauses = 0;

constexpr bool is_computed(Causes causes) { return (causes & 1) != 0; }
constexpr Causes computed(Causes causes) { return causes == kNoCauses ? causes : causes | 1; }

/// What is known of a suspect word as a number; see numbers.h. Zeros say that nothing is.
struct Facts {
  /// A difference of 0 is common, so terms are stored with this added.
  static constexpr std::uint32_t kBias = 0x9E37'79B9;

  std::uint32_t term = 0;   ///< Less kBias, how much greater it is in an imagined second run.
  std::uint32_t below = 0;  ///< How much smaller it could be.
  std::uint32_t count = 0;  ///< How many values it could have, from there on.
};

/// The suspect bits of a word or a byte. With no causes, nothing has written or read them yet.
struct Mark {
  std::uint32_t bits = 0;
  Causes causes = kNoCauses;
  Facts facts;  ///< Only of a word.
};

class CauseSets {
 public:
  struct Set {
    std::vector<SourceId> sources;  ///< Ascending.
    std::optional<SourceId> store;  ///< What put the value into global memory.
    friend bool operator<(const Set& a, const Set& b) {
      return std::tie(a.sources, a.store) < std::tie(b.sources, b.store);
    }
  };

  const Set& operator[](Causes causes) const { return sets_[causes / 2]; }

  Causes of(SourceId source) { return intern({{source}}); }
  Causes join(Causes a, Causes b) {
    return a == kNoCauses || b == kNoCauses || a / 2 == b / 2 ? a | b
                                                              : join_sets(a, b) | ((a | b) & 1);
  }
  Causes stored_by(Causes causes, SourceId store) {
    return intern({(*this)[causes].sources, store}) | (causes & 1);
  }

  /// A term for a value that is related to no other.
  std::uint32_t new_term() { return splitmix64(0, terms_++); }

  /// kNoCauses if `drops(source)` is true of all of them.
  template <class Drops>
  Causes without(Causes causes, Drops drops) {
    Set rest = (*this)[causes];
    if (std::erase_if(rest.sources, drops) == 0) return causes;
    return rest.sources.empty() ? kNoCauses : intern(std::move(rest)) | (causes & 1);
  }

 private:
  Causes intern(Set set);
  Causes join_sets(Causes a, Causes b);

  std::deque<Set> sets_{1};
  std::map<Set, Causes> numbers_;
  std::unordered_map<std::uint64_t, Causes> joins_;
  std::uint64_t terms_ = 0;
};

}  // namespace gpusim::check

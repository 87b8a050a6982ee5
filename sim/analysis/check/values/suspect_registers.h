// The suspect bits of one warp's registers.
//
// An operand is seen as a run of words: a row of lanes for each 32 bits, one word in each lane for
// a predicate, and a single word for a scalar. Route::word counts the same way.
#pragma once

#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/analysis/check/values/causes.h"
#include "sim/core/machine/warp.h"

namespace gpusim::check {

inline unsigned word_count(const RegisterUse& use, unsigned width) {
  return use.is_scalar ? 1 : (use.bits + 31U) / 32 * width;
}

/// The bits of each of its words that an operand means.
inline std::uint32_t bits_of(const RegisterUse& use) {
  return use.bits >= 32 ? ~0U : ((1U << use.bits) - 1) << use.first_bit;
}

class SuspectRegisters {
 public:
  /// One lane's marks, each with its register and its word there.
  using Saved = std::vector<std::tuple<RegisterNumber, unsigned, Mark>>;

  explicit SuspectRegisters(const Warp& warp) : warp_(&warp) {}

  bool empty() const { return entries_.empty(); }
  bool has(RegisterNumber number) const {
    return number < present_.size() && present_[number] != 0;
  }

  /// The operand's marks, for reading or changing. The register counts as suspect from now on.
  std::span<Mark> marks(const RegisterUse& use);
  void set_unwritten(const RegisterUse& use, LaneMask lanes);
  /// With `only_its_bits`, the rest of each word stays as it is.
  void clear(const RegisterUse& use, LaneMask lanes, bool only_its_bits = false);

  /// Calls `change(number, mark)` for each of the lane's marks.
  template <class Change>
  void change_lane(unsigned lane, Change change) {
    for (auto& [number, entry] : entries_) {
      for (std::size_t word = lane; word < entry.words.size(); word += warp_->width()) {
        if (entry.words[word].bits != 0) change(number, entry.words[word]);
      }
    }
  }
  Saved save(unsigned lane);
  void restore(unsigned lane, const Saved& saved);

 private:
  struct Entry {
    unsigned unwritten_words = 0;  // If not 0, it stands for that many marks, which `words` lacks.
    std::vector<Mark> words;
  };

  Entry& entry_of(RegisterNumber number);
  static void spell_out(Entry& entry);

  const Warp* warp_;
  std::vector<std::uint8_t> present_;  // By register. Saves most operations a search.
  std::unordered_map<RegisterNumber, Entry> entries_;
};

}  // namespace gpusim::check

// The choices that generators make. Whoever supplies them decides how they are seeded and shrunk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <utility>
#include <vector>

#include "ref/memory.h"

namespace gpusim::cases {

class Dice {
 public:
  /// Gives a number below its argument. Lower numbers make simpler cases.
  using Source = std::function<std::uint64_t(std::uint64_t)>;

  explicit Dice(Source source) : source_(std::move(source)) {}
  static Dice seeded(std::uint64_t seed);
  /// Dice for bulk data, which cost the source one choice in all.
  Dice fork() { return seeded(below(1U << 31)); }

  std::uint64_t below(std::uint64_t bound) { return source_(bound); }
  bool one_in(unsigned odds) { return below(odds) == odds - 1; }
  /// Both ends are included, and favoured.
  int between(int low, int high);

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }
  template <class Options>
  auto pick_from(const Options& options) {
    return options[below(options.size())];
  }

 private:
  Source source_;
};

ref::Memory noise(Dice& dice, std::size_t bytes);

/// Overwrites `memory` mostly with extremes, ties, subnormals, infinities and NaNs.
void fill_with_edges(Dice& dice, ref::Type type, ref::Memory& memory);

/// A predicate for each thread: all true, all false, one true, a prefix, or scattered.
std::vector<unsigned> thread_mask(Dice& dice, unsigned threads);

/// For each thread, the offset of one of `slots` slots of `size` bytes: in order, strided, reversed
/// or shuffled. `sharers` threads get each slot, as long as there are enough slots.
std::vector<unsigned> slot_offsets(Dice& dice, unsigned threads, unsigned slots, unsigned size,
                                   unsigned sharers = 1);

}  // namespace gpusim::cases

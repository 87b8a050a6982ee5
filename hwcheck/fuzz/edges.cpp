#include "hwcheck/fuzz/edges.h"

#include <algorithm>

#include "sim/core/base/splitmix.h"

namespace gpusim::hwcheck {
namespace {

using ref::Type;
using ref::Word;

/// Spreads one choice into as many as a value needs.
class Spread {
 public:
  explicit Spread(std::uint64_t choice) : choice_(choice) {}

  std::uint64_t bits() { return splitmix64(choice_, draws_++); }
  Word pick(std::initializer_list<Word> options) {
    return options.begin()[bits() % options.size()];
  }

 private:
  std::uint64_t choice_;
  unsigned draws_ = 0;
};

Word edge_integer(Spread spread, Type type) {
  const Word high = spread.bits();
  const Word any = high << 64 | spread.bits();
  const Word half_way = Word{1} << type.bits / 2;
  return spread.pick({0, 1, 2, half_way, half_way - 1, type.sign_bit() - 1, type.sign_bit(),
                      type.all_ones(), any, any}) &
         type.all_ones();
}

Word edge_float(Spread spread, Type type) {
  constexpr Word kTf32Tie = 0x1000;
  const Word one = Word{1} << type.fraction_bits;
  const Word top = (type.sign_bit() - 1) / one;
  const Word bias = top / 2;
  const Word half_an_ulp_of_one = bias - type.fraction_bits - 1;
  const Word any = spread.bits();
  const Word exponent = spread.pick({0, 0, 1, half_an_ulp_of_one, bias, bias, top - 1, top});
  const Word fraction = spread.pick({0, 0, 1, one / 2, one - 1, kTf32Tie, 3 * kTf32Tie, any});
  return spread.bits() % 2 * type.sign_bit() + exponent * one + fraction % one;
}

}  // namespace

Word edge_value(Dice& dice, Type type) {
  const std::uint64_t choice = dice.bits();
  if (choice == 0) return 0;
  return type.is_float() ? edge_float(Spread(choice), type) : edge_integer(Spread(choice), type);
}

void fill_with_edges(Dice& dice, Type type, ref::Place start, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes / type.bytes(); ++i) start.set(type, i, edge_value(dice, type));
}

void fill_with_edges(Dice& dice, Type type, ref::Memory& memory) {
  fill_with_edges(dice, type, {memory}, memory.size());
}

std::vector<unsigned> thread_mask(Dice& dice, unsigned threads) {
  enum Shape { kAll, kOne, kPrefix, kScattered };
  const Shape shape = dice.pick({kAll, kAll, kAll, kOne, kPrefix, kScattered});
  const auto mark = static_cast<unsigned>(dice.between(0, threads - 1));
  Spread coins(dice.bits());
  std::vector<unsigned> mask(threads);
  for (unsigned thread = 0; thread < threads; ++thread) {
    mask[thread] = shape == kAll || thread == mark || (shape == kPrefix && thread < mark) ||
                   (shape == kScattered && coins.bits() % 2 == 0);
  }
  return mask;
}

std::vector<unsigned> slot_offsets(Dice& dice, unsigned threads, unsigned slots, unsigned size,
                                   unsigned sharers) {
  const unsigned used = std::min(slots, (threads + sharers - 1) / sharers);
  const unsigned step = dice.one_in(3) ? slots / used : 1;
  const unsigned first = dice.between(0, slots - 1 - (used - 1) * step);
  std::vector<unsigned> offsets(threads);
  for (unsigned thread = 0; thread < threads; ++thread) {
    offsets[thread] = (first + thread / sharers % used * step) * size;
  }
  if (dice.one_in(6)) std::reverse(offsets.begin(), offsets.end());
  // A single swap hides among offsets that otherwise look regular.
  const unsigned swaps = dice.pick({0U, 0U, 1U, threads});
  Spread shuffler(dice.bits());
  for (unsigned i = 0; i < swaps; ++i) {
    const std::uint64_t other = shuffler.bits() % threads;
    std::swap(offsets[other], offsets[shuffler.bits() % threads]);
  }
  return offsets;
}

}  // namespace gpusim::hwcheck

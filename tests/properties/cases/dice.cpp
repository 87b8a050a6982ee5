#include "tests/properties/cases/dice.h"

#include <algorithm>
#include <random>

namespace gpusim::cases {
namespace {

using ref::Type;
using ref::Word;

constexpr std::uint64_t kAny = ~std::uint64_t{0};

Word edge_integer(Dice& dice, Type type) {
  const Word any = Word{dice.below(kAny)} << 64 | dice.below(kAny);
  const Word half_way = Word{1} << type.bits / 2;
  return dice.pick<Word>({0, 1, 2, half_way, half_way - 1, type.sign_bit() - 1, type.sign_bit(),
                          type.all_ones(), any, any}) &
         type.all_ones();
}

Word edge_float(Dice& dice, Type type) {
  const Word one = Word{1} << type.fraction_bits;
  const Word top = (type.sign_bit() - 1) / one;
  const Word bias = top / 2;
  const Word half_an_ulp_of_one = bias - type.fraction_bits - 1;
  const Word exponent = dice.pick<Word>({0, 0, 1, half_an_ulp_of_one, bias, bias, top - 1, top});
  constexpr Word kTf32Tie = 0x1000;
  const Word fraction =
      dice.pick<Word>({0, 0, 1, one / 2, one - 1, kTf32Tie, 3 * kTf32Tie, dice.below(kAny)});
  return dice.below(2) * type.sign_bit() + exponent * one + fraction % one;
}

}  // namespace

Dice Dice::seeded(std::uint64_t seed) {
  return Dice(
      [engine = std::mt19937_64(seed)](std::uint64_t bound) mutable { return engine() % bound; });
}

int Dice::between(int low, int high) {
  return one_in(3) ? pick({low, high}) : low + static_cast<int>(below(high - low + 1));
}

ref::Memory noise(Dice& dice, std::size_t bytes) {
  ref::Memory memory(bytes);
  std::uint64_t bits = 0;
  for (std::uint8_t& byte : memory) {
    if (bits == 0) bits = dice.below(kAny);
    byte = bits;
    bits >>= 8;
  }
  return memory;
}

void fill_with_edges(Dice& dice, Type type, ref::Memory& memory) {
  for (std::size_t i = 0; i < memory.size() / type.bytes(); ++i) {
    ref::Place{memory}.set(type, i,
                           type.is_float() ? edge_float(dice, type) : edge_integer(dice, type));
  }
}

std::vector<unsigned> thread_mask(Dice& dice, unsigned threads) {
  std::vector<unsigned> mask(threads, 1);
  if (dice.below(2) == 0) return mask;
  const unsigned mark = dice.between(0, threads - 1);
  const std::uint64_t shape = dice.below(4);
  Dice coins = dice.fork();
  for (unsigned thread = 0; thread < threads; ++thread) {
    mask[thread] = shape == 0 ? thread == mark : shape == 1 ? thread < mark : coins.one_in(2);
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
  Dice shuffler = dice.fork();
  for (unsigned i = 0; i < swaps; ++i) {
    const std::uint64_t other = shuffler.below(threads);
    std::swap(offsets[other], offsets[shuffler.below(threads)]);
  }
  return offsets;
}

}  // namespace gpusim::cases

#include "sim/core/base/permute.h"

#include <array>

#include "sim/core/base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/core/base/permute.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpusim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void permute_words(const std::uint32_t* from, const std::uint32_t* sources, std::uint32_t* to) {
  constexpr std::size_t kWords = 32;
  const hn::CappedTag<std::uint32_t, 8> words;
  const std::size_t step = hn::Lanes(words);
  const auto within = hn::Set(words, step - 1);
  // Most permutations fill each vector from a single other one.
  auto differences = hn::Zero(words);
  for (std::size_t first = 0; first < kWords; first += step) {
    differences = hn::Or(differences,
                         hn::Xor(hn::Load(words, sources + first), hn::Set(words, sources[first])));
  }
  alignas(64) std::array<std::uint32_t, kWords> result;
  if (hn::AllTrue(words, hn::Eq(hn::AndNot(within, differences), hn::Zero(words)))) {
    for (std::size_t first = 0; first < kWords; first += step) {
      const auto picks =
          hn::IndicesFromVec(words, hn::And(hn::Load(words, sources + first), within));
      const auto vector = hn::Load(words, from + (sources[first] & ~(step - 1)));
      hn::Store(hn::TableLookupLanes(vector, picks), words, &result[first]);
    }
  } else {
    for (std::size_t word = 0; word < kWords; ++word) result[word] = from[sources[word]];
  }
  for (std::size_t first = 0; first < kWords; first += step)
    hn::Store(hn::Load(words, &result[first]), words, to + first);
}

}  // namespace gpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim {

PermuteWords* const kPermuteWords = GPUSIM_WIDEST(permute_words);

}  // namespace gpusim
#endif

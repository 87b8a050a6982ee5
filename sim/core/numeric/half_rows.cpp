#include "sim/core/numeric/half_rows.h"

#include "sim/core/base/simd.h"
#include "sim/core/numeric/half.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/core/numeric/half_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpusim::numeric::HWY_NAMESPACE {

// Elsewhere Highway imitates the conversions, and does not round as they do.
#if HWY_TARGET == HWY_AVX2

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::FixedTag<float, 8> kFloats;
constexpr hn::FixedTag<hwy::float16_t, 8> kHalves;

void widen_f16_pairs(const std::uint32_t* words, WidenedHalves& floats) {
  const hn::FixedTag<std::uint32_t, 4> pairs;
  for (std::size_t first = 0; first < floats.size(); first += 8) {
    const auto halves = hn::BitCast(kHalves, hn::LoadU(pairs, words + first / 2));
    hn::Store(hn::PromoteTo(kFloats, halves), kFloats, &floats[first]);
  }
}

void narrow_f16_pairs(const WidenedHalves& floats, std::uint32_t* words) {
  const hn::FixedTag<std::uint32_t, 8> pairs;
  const hn::Half<decltype(pairs)> some_pairs;
  const auto nan = hn::BitCast(kFloats, hn::Set(pairs, 0x7FFFFFFF));
  for (std::size_t first = 0; first < floats.size(); first += 16) {
    auto low = hn::Load(kFloats, &floats[first]);
    auto high = hn::Load(kFloats, &floats[first + 8]);
    low = hn::IfThenElse(hn::Eq(low, low), low, nan);
    high = hn::IfThenElse(hn::Eq(high, high), high, nan);
    hn::StoreU(hn::Combine(pairs, hn::BitCast(some_pairs, hn::DemoteTo(kHalves, high)),
                           hn::BitCast(some_pairs, hn::DemoteTo(kHalves, low))),
               pairs, words + first / 2);
  }
}

#else

void widen_f16_pairs(const std::uint32_t* words, WidenedHalves& floats) {
  for (std::size_t word = 0; word < floats.size() / 2; ++word) {
    floats[2 * word] = float_from_f16(words[word]);
    floats[2 * word + 1] = float_from_f16(words[word] >> 16);
  }
}

void narrow_f16_pairs(const WidenedHalves& floats, std::uint32_t* words) {
  for (std::size_t word = 0; word < floats.size() / 2; ++word) {
    words[word] = f16_from_float(floats[2 * word]) |
                  std::uint32_t{f16_from_float(floats[2 * word + 1])} << 16;
  }
}

#endif

}  // namespace gpusim::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim::numeric {

void (*const kWidenF16Pairs)(const std::uint32_t*, WidenedHalves&) = GPUSIM_WIDEST(widen_f16_pairs);
void (*const kNarrowF16Pairs)(const WidenedHalves&,
                              std::uint32_t*) = GPUSIM_WIDEST(narrow_f16_pairs);

}  // namespace gpusim::numeric
#endif

#include "sim/core/machine/fit_lanes.h"

#include <array>

#include "sim/core/base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/core/machine/fit_lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpusim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr unsigned kNarrowWarp = 32;

using Words = hn::CappedTag<std::uint32_t, 8>;

using Vector = hn::Vec<Words>;

HWY_INLINE LaneMask bits_of(hn::Mask<Words> mask) {
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(Words(), mask, bits.data());
  return bits[0];
}

HWY_INLINE hn::Mask<Words> mask_of(LaneMask lanes, std::size_t first) {
  return hn::TestBit(hn::Set(Words(), static_cast<std::uint32_t>(lanes)),
                     hn::Load(Words(), kLaneBits.data() + first));
}

template <unsigned kWidth>
HWY_INLINE void fit(const LaneAddresses& addresses, std::uint32_t lowest, std::uint32_t span,
                    const Request& request, Access& access) {
  const Words words;
  const std::size_t step = hn::Lanes(words);
  const LaneMask lanes = access.lanes;
  const std::uint32_t* const low = addresses.low;
  const std::uint32_t* const high = addresses.high;
  const Vector sample = hn::Set(words, low[lowest_lane(lanes)] - lowest);
  const Vector high_word = hn::Set(words, high != nullptr ? high[lowest_lane(lanes)] : 0);
  const Vector misaligned = hn::Set(words, request.alignment - 1);
  const Vector bytes = hn::Set(words, request.bytes);
  const auto rotation =
      hn::IndicesFromVec(words, hn::And(hn::Iota(words, step - 1), hn::Set(words, step - 1)));
  LaneMask fitting = 0;
  LaneMask following = 0;
  LaneMask repeating = 0;
  Vector carried = sample;
#pragma GCC unroll 4
  for (std::size_t first = 0; first < kWidth; first += step) {
    const Vector offsets = hn::Sub(hn::LoadU(words, low + first), hn::Set(words, lowest));
    Vector misfit = hn::Or(hn::Xor(offsets, hn::Min(offsets, hn::Set(words, span))),
                           hn::And(hn::Xor(offsets, sample), misaligned));
    if (high != nullptr)
      misfit = hn::Or(misfit, hn::Xor(hn::LoadU(words, high + first), high_word));
    fitting |= bits_of(hn::Eq(misfit, hn::Zero(words))) << first;
    hn::Store(offsets, words, &access.offsets[first]);
    const Vector rotated = hn::TableLookupLanes(offsets, rotation);
    const Vector previous = hn::IfThenElse(hn::FirstN(words, 1), carried, rotated);
    carried = rotated;
    following |= bits_of(hn::Eq(offsets, hn::Add(previous, bytes))) << first;
    repeating |= bits_of(hn::Eq(offsets, previous)) << first;
  }
  fitting &= lanes;
  access.lanes = fitting;
  // Offsets that follow each other by wrapping round are 4 GiB apart.
  access.following = span > ~request.bytes ? 0 : following & fitting & fitting << 1;
  access.repeating = repeating & fitting & fitting << 1;
  if (fitting == first_lanes(kWidth)) return;
  for (std::size_t first = 0; first < kWidth; first += step) {
    std::uint32_t* offsets = &access.offsets[first];
    const auto fits = mask_of(fitting >> (first & kNarrowWarp), first % kNarrowWarp);
    hn::Store(hn::IfThenElse(fits, hn::Load(words, offsets), sample), words, offsets);
  }
}

void fit_lanes(const LaneAddresses& addresses, unsigned width, std::uint32_t lowest,
               std::uint32_t span, const Request& request, Access& access) {
  if (width == kMaxLanes) return fit<kMaxLanes>(addresses, lowest, span, request, access);
  fit<kNarrowWarp>(addresses, lowest, span, request, access);
}

}  // namespace gpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim {

FitLanes* const kFitLanes = GPUSIM_WIDEST(fit_lanes);

}  // namespace gpusim
#endif

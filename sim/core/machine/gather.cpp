#include "sim/core/machine/gather.h"

#include <algorithm>
#include <array>
#include <bit>

#include "sim/core/base/bytes.h"
#include "sim/core/base/simd.h"
#include "sim/core/machine/warp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/core/machine/gather.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpusim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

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
    const auto fits = mask_of(fitting >> (first & kGatherLanes), first % kGatherLanes);
    hn::Store(hn::IfThenElse(fits, hn::Load(words, offsets), sample), words, offsets);
  }
}

void fit_lanes(const LaneAddresses& addresses, unsigned width, std::uint32_t lowest,
               std::uint32_t span, const Request& request, Access& access) {
  if (width == kMaxLanes) return fit<kMaxLanes>(addresses, lowest, span, request, access);
  fit<kGatherLanes>(addresses, lowest, span, request, access);
}

// Neighbouring lanes mostly touch the same bytes, or consecutive ones. The choice is made once for
// the whole warp, because a branch for each vector predicts badly.
constexpr std::size_t kGroup = 8;
constexpr bool holds_in_each_group(LaneMask pattern) {
  return (pattern | 0x0101'0101) == first_lanes(kGatherLanes);
}

template <class T>
HWY_INLINE void load_as_row(const Access& access, RowPart part, std::uint32_t* __restrict row) {
  const Words words;
  const std::byte* base = access.base.host + part.offset;
  const auto value = [](const std::byte* at) -> std::uint32_t {
    return load_as<T>(at);  // NOLINT(bugprone-signed-char-misuse)
  };
  const auto each_vector = [&](auto make) {
#pragma GCC unroll 4
    for (std::size_t first = 0; first < kGatherLanes; first += hn::Lanes(words))
      hn::Store(make(base + access.offsets[first]), words, row + first);
  };
  if (holds_in_each_group(access.repeating))
    return each_vector([&](const std::byte* at) { return hn::Set(words, value(at)); });
  if (part.lane_bytes == sizeof(T) && holds_in_each_group(access.following)) {
    return each_vector([&](const std::byte* at) {
      const auto narrow = hn::LoadU(hn::Rebind<T, Words>(), reinterpret_cast<const T*>(at));
      if constexpr (sizeof(T) == sizeof *row) {
        return narrow;
      } else {
        return hn::BitCast(words, hn::PromoteTo(hn::RebindToSigned<Words>(), narrow));
      }
    });
  }
  if (lane_count(access.lanes) <= kGroup) {
    for (const unsigned lane : EachLane(access.lanes))
      row[lane] = value(base + access.offsets[lane]);
    return;
  }
  alignas(64) std::array<std::uint32_t, kGatherLanes> all;
#pragma GCC unroll 32
  for (std::size_t lane = 0; lane < kGatherLanes; ++lane)
    all[lane] = value(base + access.offsets[lane]);
  for (std::size_t first = 0; first < kGatherLanes; first += hn::Lanes(words)) {
    hn::Store(hn::IfThenElse(mask_of(access.lanes, first), hn::Load(words, &all[first]),
                             hn::Load(words, row + first)),
              words, row + first);
  }
}

void load_row(const Access& access, RowPart part, std::uint32_t* row) {
  if (part.size == 4) return load_as_row<std::uint32_t>(access, part, row);
  if (part.size == 2) {
    return part.is_signed ? load_as_row<std::int16_t>(access, part, row)
                          : load_as_row<std::uint16_t>(access, part, row);
  }
  part.is_signed ? load_as_row<std::int8_t>(access, part, row)
                 : load_as_row<std::uint8_t>(access, part, row);
}

template <class T>
HWY_INLINE void store_as_row(const Access& access, RowPart part, const std::uint32_t* row) {
  const Words words;
  std::byte* base = access.base.host + part.offset;
  const unsigned pass_lanes = 128 / std::max<unsigned>(part.lane_bytes, 4);
  if (part.lane_bytes == sizeof(T) && holds_in_each_group(access.following)) {
    for (std::size_t first = kGatherLanes; first != 0;) {
      first -= hn::Lanes(words);
      const hn::Rebind<T, Words> narrow;
      T* to = reinterpret_cast<T*>(base + access.offsets[first]);
      if constexpr (sizeof(T) == sizeof *row) {
        hn::StoreU(hn::Load(words, row + first), words, to);
      } else {
        hn::StoreU(hn::TruncateTo(narrow, hn::Load(words, row + first)), narrow, to);
      }
    }
    return;
  }
  const auto store = [&](unsigned lane) {
    store_as(base + access.offsets[lane], static_cast<T>(row[lane]));
  };
  const LaneMask lanes = access.lanes;
  if (lanes == first_lanes(kGatherLanes)) {
#pragma GCC unroll 8
    for (unsigned turn = 0; turn < kGatherLanes; ++turn) store(turn ^ (pass_lanes - 1));
    return;
  }
  for (unsigned pass = 0; pass < kGatherLanes; pass += pass_lanes) {
    for (LaneMask rest = lanes & first_lanes(pass_lanes) << pass; rest != 0;) {
      const unsigned highest = std::bit_width(rest) - 1;
      store(highest);
      rest ^= lane_bit(highest);
    }
  }
}

void store_row(const Access& access, RowPart part, const std::uint32_t* row) {
  if (part.size == 4) return store_as_row<std::uint32_t>(access, part, row);
  part.size == 2 ? store_as_row<std::uint16_t>(access, part, row)
                 : store_as_row<std::uint8_t>(access, part, row);
}

// Returns false, with nothing written, unless all words are among the first `limit`.
HWY_INLINE bool gather(const std::byte* base, const std::uint32_t* offsets, std::uint32_t bias,
                       std::uint32_t limit, std::uint32_t* to) {
  const Words words;
  const std::size_t step = hn::Lanes(words);
  // The OR and the AND of each lane's distance from its vector's first lane. They are equal if all
  // vectors have the same pattern.
  auto in_any = hn::Zero(words);
  auto in_all = hn::Not(in_any);
  std::array<std::uint32_t, kGatherLanes> starts;
  std::uint32_t highest_start = 0;
  for (std::size_t first = 0; first < kGatherLanes; first += step) {
    const auto steps = hn::Sub(hn::Load(words, offsets + first), hn::Set(words, offsets[first]));
    in_any = hn::Or(in_any, steps);
    in_all = hn::And(in_all, steps);
    starts[first] = offsets[first] + bias;
    // The rotation gives the word's number, and makes a misaligned offset look huge.
    highest_start = std::max(highest_start, std::rotr(starts[first], 2));
  }
  const auto consecutive = hn::ShiftLeft<2>(hn::Iota(words, 0));
  if (hn::AllTrue(words, hn::Eq(in_any, hn::Zero(words)))) {
    if (highest_start >= limit) return false;
    for (std::size_t first = 0; first < kGatherLanes; first += step) {
      hn::Store(hn::Set(words, load_as<std::uint32_t>(base + starts[first])), words, to + first);
    }
  } else if (hn::AllTrue(words,
                         hn::And(hn::Eq(in_any, consecutive), hn::Eq(in_all, consecutive)))) {
    if (highest_start + step > limit) return false;
    for (std::size_t first = 0; first < kGatherLanes; first += step) {
      const auto* start = reinterpret_cast<const std::uint32_t*>(base + starts[first]);
      hn::Store(hn::LoadU(words, start), words, to + first);
    }
  } else {
    std::uint32_t highest = 0;
    for (std::size_t lane = 0; lane < kGatherLanes; ++lane) {
      highest = std::max(highest, std::rotr(offsets[lane] + bias, 2));
    }
    if (highest >= limit) return false;
#pragma GCC unroll 32
    for (std::size_t lane = 0; lane < kGatherLanes; ++lane) {
      to[lane] = load_as<std::uint32_t>(base + (offsets[lane] + bias));
    }
  }
  return true;
}

void load_shared_words(Warp& warp, const Op& op, LaneMask lanes, std::uint32_t offset,
                       Handler otherwise) {
  const SharedRange& shared = warp.own_shared();
  if (lanes != first_lanes(kGatherLanes) || !warp.observers().empty() ||
      !gather(shared.start.host, warp.row(op.slots[1]), offset - shared.start.address,
              shared.size / 4, warp.row(op.slots[0]))) {
    otherwise(warp, op, lanes);
  }
}

}  // namespace gpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim {

FitLanes* const kFitLanes = GPUSIM_WIDEST(fit_lanes);
LoadRow* const kLoadRow = GPUSIM_WIDEST(load_row);
StoreRow* const kStoreRow = GPUSIM_WIDEST(store_row);
LoadSharedWords* const kLoadSharedWords = GPUSIM_WIDEST(load_shared_words);

}  // namespace gpusim
#endif

#include "sim/isa/ptx/instructions/row_access.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/isa/ptx/instructions/row_access.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpusim::ptx::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<std::uint32_t, kGroupLanes>;
using Vector = hn::Vec<Words>;

// These move `kCount` of each lane's `kTotal` words, from word `kFirst` on.

template <unsigned kCount, unsigned kTotal = kCount, unsigned kFirst = 0>
HWY_INLINE void load_words(const Access& access, const Rows& rows) {
  if (holds_in_each_group(access.repeating) ||
      lane_count(access.lanes) <= static_cast<int>(kGroupLanes)) {
    for (unsigned word = kFirst; word < kFirst + kCount; ++word)
      load_row<std::uint32_t>(access, 4 * kTotal, 4 * word, rows[word]);
    return;
  }
  const Words words;
  const bool is_dense = kCount == kTotal && holds_in_each_group(access.following);
  alignas(64) std::array<std::uint32_t, std::size_t{kCount} * kWarpSize> packed;
  for (std::size_t lane = 0; !is_dense && lane < kWarpSize; ++lane)
    std::memcpy(&packed[kCount * lane], access.host(lane) + 4 * kFirst, std::size_t{4} * kCount);
  const auto lanes = hn::Set(words, static_cast<std::uint32_t>(access.lanes));
  for (std::size_t first = 0; first < kWarpSize; first += hn::Lanes(words)) {
    const auto* from = is_dense ? reinterpret_cast<const std::uint32_t*>(access.host(first))
                                : &packed[kCount * first];
    const auto is_in = hn::TestBit(lanes, hn::Load(words, &kLaneBits[first]));
    Vector parts[kCount];  // NOLINT(modernize-avoid-c-arrays)
    if constexpr (kCount == 2) {
      hn::LoadInterleaved2(words, from, parts[0], parts[1]);
    } else {
      hn::LoadInterleaved4(words, from, parts[0], parts[1], parts[2], parts[3]);
    }
    for (unsigned word = 0; word < kCount; ++word) {
      std::uint32_t* to = rows[kFirst + word] + first;
      hn::Store(access.lanes == kFullWarp ? parts[word]
                                          : hn::IfThenElse(is_in, parts[word], hn::Load(words, to)),
                words, to);
    }
  }
}

template <unsigned kCount, unsigned kTotal = kCount, unsigned kFirst = 0>
HWY_INLINE void store_words(const Access& access, const Rows& rows) {
  const Words words;
  const bool is_dense = kCount == kTotal && (access.following | 1) == kFullWarp;
  alignas(64) std::array<std::uint32_t, std::size_t{kCount} * kWarpSize> packed;
  std::uint32_t* const to =
      is_dense ? reinterpret_cast<std::uint32_t*>(access.host(0)) : packed.data();
  for (std::size_t first = 0; first < kWarpSize; first += hn::Lanes(words)) {
    const auto part = [&](unsigned word)
                          HWY_ATTR { return hn::Load(words, rows[kFirst + word] + first); };
    if constexpr (kCount == 2) {
      hn::StoreInterleaved2(part(0), part(1), words, to + kCount * first);
    } else {
      hn::StoreInterleaved4(part(0), part(1), part(2), part(3), words, to + kCount * first);
    }
  }
  if (is_dense) return;
  each_storing_lane(access.lanes, 4 * kTotal, [&](std::size_t lane) {
    std::memcpy(access.host(lane) + 4 * kFirst, &packed[kCount * lane], std::size_t{4} * kCount);
  });
}

HWY_FLATTEN void load_rows(const Access& access, unsigned count, const Rows& rows) {
  if (count != 8) return count == 2 ? load_words<2>(access, rows) : load_words<4>(access, rows);
  load_words<4, 8, 0>(access, rows);
  load_words<4, 8, 4>(access, rows);
}

HWY_FLATTEN void store_rows(const Access& access, unsigned count, const Rows& rows) {
  if (count != 8) return count == 2 ? store_words<2>(access, rows) : store_words<4>(access, rows);
  store_words<4, 8, 0>(access, rows);
  store_words<4, 8, 4>(access, rows);
}

}  // namespace gpusim::ptx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim::ptx {

MoveRows* const kLoadRows = GPUSIM_WIDEST(load_rows);
MoveRows* const kStoreRows = GPUSIM_WIDEST(store_rows);

}  // namespace gpusim::ptx
#endif

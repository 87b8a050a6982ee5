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

// Neighbouring lanes mostly read one word, or consecutive ones. Either takes a single load. The
// choice is made once for the whole warp, because a branch for each vector predicts badly.
// Returns false, with nothing written, unless all words are among the first `limit`.
template <bool kChecks>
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
    if (kChecks && highest_start >= limit) return false;
    for (std::size_t first = 0; first < kGatherLanes; first += step) {
      hn::Store(hn::Set(words, load_as<std::uint32_t>(base + starts[first])), words, to + first);
    }
  } else if (hn::AllTrue(words,
                         hn::And(hn::Eq(in_any, consecutive), hn::Eq(in_all, consecutive)))) {
    if (kChecks && highest_start + step > limit) return false;
    for (std::size_t first = 0; first < kGatherLanes; first += step) {
      const auto* start = reinterpret_cast<const std::uint32_t*>(base + starts[first]);
      hn::Store(hn::LoadU(words, start), words, to + first);
    }
  } else {
    std::uint32_t highest = 0;
    for (std::size_t lane = 0; kChecks && lane < kGatherLanes; ++lane) {
      highest = std::max(highest, std::rotr(offsets[lane] + bias, 2));
    }
    if (kChecks && highest >= limit) return false;
#pragma GCC unroll 32
    for (std::size_t lane = 0; lane < kGatherLanes; ++lane) {
      to[lane] = load_as<std::uint32_t>(base + (offsets[lane] + bias));
    }
  }
  return true;
}

void gather_words(const std::byte* base, const std::uint32_t* offsets, std::uint32_t* to) {
  gather<false>(base, offsets, 0, 0, to);
}

void load_shared_words(Warp& warp, const Op& op, LaneMask lanes, std::uint32_t offset,
                       Handler otherwise) {
  const SharedRange& shared = warp.own_shared();
  if (lanes != first_lanes(kGatherLanes) || !warp.observers().empty() ||
      !gather<true>(shared.start.host, warp.row(op.slots[1]), offset - shared.start.address,
                    shared.size / 4, warp.row(op.slots[0]))) {
    otherwise(warp, op, lanes);
  }
}

}  // namespace gpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim {

GatherWords* const kGatherWords = GPUSIM_WIDEST(gather_words);
LoadSharedWords* const kLoadSharedWords = GPUSIM_WIDEST(load_shared_words);

}  // namespace gpusim
#endif

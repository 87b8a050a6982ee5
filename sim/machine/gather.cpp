#include "sim/machine/gather.h"

#include <algorithm>
#include <bit>

#include "sim/base/bytes.h"
#include "sim/base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/machine/gather.cpp"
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
  const auto consecutive = hn::ShiftLeft<2>(hn::Iota(words, 0));
  auto not_same = hn::Zero(words);
  auto not_consecutive = hn::Zero(words);
  std::uint32_t highest_start = 0;
  for (std::size_t first = 0; first < kGatherLanes; first += step) {
    const auto steps = hn::Sub(hn::Load(words, offsets + first), hn::Set(words, offsets[first]));
    not_same = hn::Or(not_same, steps);
    not_consecutive = hn::Or(not_consecutive, hn::Xor(steps, consecutive));
    // The rotation gives the word's number, and makes a misaligned offset look huge.
    highest_start = std::max(highest_start, std::rotr(offsets[first] + bias, 2));
  }
  const auto word_of = [&](std::size_t lane) { return base + (offsets[lane] + bias); };
  if (hn::AllTrue(words, hn::Eq(not_same, hn::Zero(words)))) {
    if (kChecks && highest_start >= limit) return false;
    for (std::size_t first = 0; first < kGatherLanes; first += step) {
      hn::Store(hn::Set(words, load_as<std::uint32_t>(word_of(first))), words, to + first);
    }
  } else if (hn::AllTrue(words, hn::Eq(not_consecutive, hn::Zero(words)))) {
    if (kChecks && highest_start + step > limit) return false;
    for (std::size_t first = 0; first < kGatherLanes; first += step) {
      const auto* start = reinterpret_cast<const std::uint32_t*>(word_of(first));
      hn::Store(hn::LoadU(words, start), words, to + first);
    }
  } else {
    std::uint32_t highest = 0;
    for (std::size_t lane = 0; kChecks && lane < kGatherLanes; ++lane) {
      highest = std::max(highest, std::rotr(offsets[lane] + bias, 2));
    }
    if (kChecks && highest >= limit) return false;
#pragma GCC unroll 32
    for (std::size_t lane = 0; lane < kGatherLanes; ++lane)
      to[lane] = load_as<std::uint32_t>(word_of(lane));
  }
  return true;
}

void gather_words(const std::byte* base, const std::uint32_t* offsets, std::uint32_t* to) {
  gather<false>(base, offsets, 0, 0, to);
}

bool gather_shared_words(const SharedRange& shared, const std::uint32_t* addresses,
                         std::uint32_t offset, std::uint32_t* to) {
  return gather<true>(shared.start.host, addresses, offset - shared.start.address, shared.size / 4,
                      to);
}

}  // namespace gpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim {

GatherWords* const kGatherWords = GPUSIM_WIDEST(gather_words);
GatherSharedWords* const kGatherSharedWords = GPUSIM_WIDEST(gather_shared_words);

}  // namespace gpusim
#endif

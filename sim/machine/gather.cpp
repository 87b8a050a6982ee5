#include "sim/machine/gather.h"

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
HWY_INLINE void gather(const std::byte* base, const std::uint32_t* offsets, std::uint32_t bias,
                       std::uint32_t* to) {
  const Words words;
  const std::size_t step = hn::Lanes(words);
  const auto consecutive = hn::ShiftLeft<2>(hn::Iota(words, 0));
  auto not_same = hn::Zero(words);
  auto not_consecutive = hn::Zero(words);
  for (std::size_t first = 0; first < kGatherLanes; first += step) {
    const auto steps = hn::Sub(hn::Load(words, offsets + first), hn::Set(words, offsets[first]));
    not_same = hn::Or(not_same, steps);
    not_consecutive = hn::Or(not_consecutive, hn::Xor(steps, consecutive));
  }
  const auto word_of = [&](std::size_t lane) { return base + (offsets[lane] + bias); };
  if (hn::AllTrue(words, hn::Eq(not_same, hn::Zero(words)))) {
    for (std::size_t first = 0; first < kGatherLanes; first += step) {
      hn::Store(hn::Set(words, load_as<std::uint32_t>(word_of(first))), words, to + first);
    }
  } else if (hn::AllTrue(words, hn::Eq(not_consecutive, hn::Zero(words)))) {
    for (std::size_t first = 0; first < kGatherLanes; first += step) {
      const auto* start = reinterpret_cast<const std::uint32_t*>(word_of(first));
      hn::Store(hn::LoadU(words, start), words, to + first);
    }
  } else {
#pragma GCC unroll 32
    for (std::size_t lane = 0; lane < kGatherLanes; ++lane)
      to[lane] = load_as<std::uint32_t>(word_of(lane));
  }
}

void gather_words(const std::byte* base, const std::uint32_t* offsets, std::uint32_t* to) {
  gather(base, offsets, 0, to);
}

bool gather_shared_words(const SharedRange& shared, const std::uint32_t* addresses,
                         std::uint32_t offset, std::uint32_t* to) {
  const Words words;
  const auto bias = static_cast<std::uint32_t>(offset - shared.start.address);
  auto highest = hn::Zero(words);
  for (std::size_t first = 0; first < kGatherLanes; first += hn::Lanes(words)) {
    // The rotation makes a misaligned offset look huge.
    const auto offsets = hn::Add(hn::Load(words, addresses + first), hn::Set(words, bias));
    highest = hn::Max(highest, hn::RotateRight<2>(offsets));
  }
  if (!hn::AllTrue(words, hn::Lt(highest, hn::Set(words, shared.size / 4)))) return false;
  gather(shared.start.host, addresses, bias, to);
  return true;
}

}  // namespace gpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim {

GatherWords* const kGatherWords = GPUSIM_WIDEST(gather_words);
GatherSharedWords* const kGatherSharedWords = GPUSIM_WIDEST(gather_shared_words);

}  // namespace gpusim
#endif

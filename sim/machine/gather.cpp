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

// Neighbouring lanes mostly read one word, or consecutive ones. Either takes a single load.
void gather_words(const std::byte* base, const std::uint32_t* offsets, std::uint32_t* to) {
  const hn::CappedTag<std::uint32_t, 8> words;
  const auto consecutive = hn::ShiftLeft<2>(hn::Iota(words, 0));
  for (std::size_t first = 0; first < kGatherLanes; first += hn::Lanes(words)) {
    const std::byte* start = base + offsets[first];
    const auto steps = hn::Sub(hn::Load(words, offsets + first), hn::Set(words, offsets[first]));
    if (hn::AllTrue(words, hn::Eq(steps, hn::Zero(words)))) {
      hn::Store(hn::Set(words, load_as<std::uint32_t>(start)), words, to + first);
    } else if (hn::AllTrue(words, hn::Eq(steps, consecutive))) {
      std::memcpy(to + first, start, hn::Lanes(words) * sizeof *to);
    } else {
      for (std::size_t lane = first; lane < first + hn::Lanes(words); ++lane) {
        to[lane] = load_as<std::uint32_t>(base + offsets[lane]);
      }
    }
  }
}

}  // namespace gpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim {

void (*const kGatherWords)(const std::byte*, const std::uint32_t*,
                           std::uint32_t*) = GPUSIM_WIDEST(gather_words);

}  // namespace gpusim
#endif

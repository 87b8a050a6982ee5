// The f16 conversions of half.h for many values at once, by the host's instructions if it has them.
#pragma once

#include <array>
#include <cstdint>

namespace gpusim::numeric {

/// Both halves of each of 32 words, as they lie in memory.
struct alignas(64) WidenedHalves : std::array<float, 64> {};

/// A NaN stays one, but may change.
extern void (*const kWidenF16Pairs)(const std::uint32_t* words, WidenedHalves& floats);
/// Rounds to nearest even. Every NaN becomes 0x7FFF.
extern void (*const kNarrowF16Pairs)(const WidenedHalves& floats, std::uint32_t* words);

}  // namespace gpusim::numeric

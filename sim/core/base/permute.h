#pragma once

#include <cstdint>

namespace gpusim {

/// For 32 words, `to[i]` becomes `from[sources[i]]`. All arrays are 64-byte aligned, and `to` may
/// be `from`.
using PermuteWords = void(const std::uint32_t* from, const std::uint32_t* sources,
                          std::uint32_t* to);
extern PermuteWords* const kPermuteWords;

}  // namespace gpusim

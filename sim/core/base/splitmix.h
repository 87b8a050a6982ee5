#pragma once

#include <cstdint>

namespace gpusim {

/// The seed whose outputs are those of `seed`, less the first `count`.
constexpr std::uint64_t splitmix64_skip(std::uint64_t seed, std::uint64_t count) {
  return seed + count * 0x9E3779B97F4A7C15;
}

/// Output number `index` (from 0) of SplitMix64 seeded with `seed`.
constexpr std::uint64_t splitmix64(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t mixed = splitmix64_skip(seed, index + 1);
  mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
  return mixed ^ mixed >> 31;
}

}  // namespace gpusim

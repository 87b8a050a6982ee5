// Filling memory with a pattern.
#pragma once

#include <cstddef>
#include <span>

namespace gpusim {

/// The longest pattern that repeat_lazily() takes.
inline constexpr std::size_t kLongestPattern = 4 << 20;

/// Repeats the first `period` bytes over the rest.
void repeat(std::span<std::byte> bytes, std::size_t period);

/// The same, but most pages then cost nothing until they are written. `period` is a power of two.
/// The pages are mapped anew, so they must be private to the process, and end by munmap.
void repeat_lazily(std::span<std::byte> bytes, std::size_t period);

}  // namespace gpusim

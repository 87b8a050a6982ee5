#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "sim/core/base/bytes.h"
#include "sim/core/base/splitmix.h"

namespace gpusim {

/// Folds `bytes` into `digest`. Only for telling whether they changed: not stable across builds.
inline std::uint64_t digest_bytes(std::span<const std::byte> bytes, std::uint64_t digest) {
  // A poll digests one word for each lane.
  constexpr std::uint64_t kOdd = 0xBF58476D1CE4E5B9;
  if (bytes.size() == 4)
    return (std::rotl(digest, 29) ^ load_as<std::uint32_t>(bytes.data())) * kOdd;
  if (bytes.size() == 8)
    return (std::rotl(digest, 29) ^ load_as<std::uint64_t>(bytes.data())) * kOdd;
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return splitmix64(digest, std::hash<std::string_view>{}(text));
}

}  // namespace gpusim

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "sim/core/base/splitmix.h"

namespace gpusim {

/// Folds `bytes` into `digest`. Only for telling whether they changed: not stable across builds.
inline std::uint64_t digest_bytes(std::span<const std::byte> bytes, std::uint64_t digest) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return splitmix64(digest, std::hash<std::string_view>{}(text));
}

}  // namespace gpusim

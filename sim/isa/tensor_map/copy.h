// One tensor copy: what an instruction asks of a map, and whether the hardware would do it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gpusim/finding.h"
#include "sim/isa/tensor_map/descriptor.h"

namespace gpusim::tensor_map {

/// The alignment of the tile in shared memory.
inline constexpr std::uint32_t kTileAlignment = 128;
/// The alignment of the map itself.
inline constexpr std::uint32_t kMapAlignment = 64;

struct Copy {
  unsigned rank = 0;
  bool im2col = false;
  bool stores = false;  ///< Whether it writes global memory, as a reduction also does.
  PerDim<std::int32_t> coordinates{};
  PerSpatialDim<std::uint16_t> offsets{};  ///< Used only by an im2col load.
};

struct Refusal {
  FindingKind kind;
  std::string message;
};

/// Why the hardware would fault on `copy`, if it would.
std::optional<Refusal> check_copy(const Map& map, const Copy& copy);

}  // namespace gpusim::tensor_map

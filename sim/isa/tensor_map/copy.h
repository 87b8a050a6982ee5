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

enum class Mode : std::uint8_t {
  kTile,
  kFourRows,  ///< gather4 and scatter4.
  kIm2col,
  kIm2colW,
  kIm2colW128,
};

/// What an instruction's modifiers and target say.
struct CopyForm {
  std::uint8_t rank = 0;
  Mode mode = Mode::kTile;
  bool stores = false;      ///< Whether it writes global memory, as a reduction also does.
  bool to_cluster = false;  ///< It loads into .shared::cluster.
  std::uint8_t sm = 0;

  bool is_im2col() const { return mode >= Mode::kIm2col; }
  bool is_wide() const { return mode >= Mode::kIm2colW; }
  unsigned coordinate_count() const { return mode == Mode::kFourRows ? kMaxRank : rank; }
  unsigned offset_count() const { return !is_im2col() || stores ? 0 : is_wide() ? 2 : rank - 2; }
};

struct Copy : CopyForm {
  PerDim<std::int32_t> coordinates{};  ///< For kFourRows, the column and then the rows.
  PerSpatialDim<std::uint16_t> offsets{};

  // What a wide im2col load has in place of offsets.
  std::uint32_t halo() const { return offsets[0]; }
  std::uint32_t w_offset() const { return offsets[1]; }
};

struct Refusal {
  FindingKind kind;
  std::string message;
};

/// Why the hardware would fault on `copy`, if it would.
/// Throws UnsupportedError if what it would do is not modelled.
std::optional<Refusal> check_copy(const Map& map, const Copy& copy);

}  // namespace gpusim::tensor_map

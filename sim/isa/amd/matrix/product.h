// One MFMA or WMMA, decoded: D = A B + C.
//
// A fragment's elements are numbered `index * lanes + lane`. Neighbouring lanes have neighbouring
// rows of A, or columns of B and the accumulator, so each such line is a run of those numbers, and
// a table of where the lines start is all that the arithmetic needs to know of a layout.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "gpusim/layout/amd.h"
#include "sim/core/machine/kernel.h"

namespace gpusim::amd {

enum class Element : std::uint8_t { kCoded, kF16, kBf16, kXf32, kF32, kI32, kF64 };

/// The value of each code of a type of up to 8 bits.
using Codes = std::array<float, 256>;

struct Fragment {
  Element element = Element::kF32;
  unsigned bits = 32;
  const Codes* codes = nullptr;  ///< For kCoded.
  unsigned per_lane = 0;
  Slot slot = 0;
  std::vector<std::uint32_t> constant;  ///< If not empty, rows that stand in for the registers.
  bool absolute = false;
  bool negates = false;
  /// Block after block, by k for A and B, and by row for the accumulator.
  std::vector<std::uint16_t> line_starts;

  unsigned dwords() const { return per_lane * bits / 32; }
};

/// One factor for each run of `depth` in k. Line i has run r's in lane `first_lane + i + r *
/// lane_step`, in byte `first_byte + r * byte_step`.
struct Scale {
  Slot slot = 0;
  const Codes* codes = nullptr;
  unsigned depth = 32;
  unsigned first_lane = 0;
  unsigned lane_step = 0;
  unsigned first_byte = 0;
  unsigned byte_step = 0;
  bool is_confirmed = true;  ///< By what Triton compiles.
};

struct Product {
  AmdProduct geometry;
  Fragment a, b, c, d;
  std::optional<std::array<Scale, 2>> scales;  ///< Of A and of B.
  bool saturates = false;                      ///< For integers.
};

/// Each element gets a chain of fused multiply-adds, in the order of k.
void multiply(Warp& warp, const Product& product);

}  // namespace gpusim::amd

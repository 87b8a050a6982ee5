// ldmatrix and stmatrix as plain functions on a warp's state, for tests to compare with.
//
//   MatrixWarp warp;
//   std::iota(warp.shared.begin(), warp.shared.end(), 0);
//   run_ldmatrix({.count = 1}, warp);
//   warp.registers[6][0] == 0x000D'000C         // Row 1, columns 4 and 5: elements 12 and 13.
#pragma once

#include <array>
#include <cstdint>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "gpusim/layout/ldmatrix.h"

namespace gpusim {

/// The modifiers of an ldmatrix or stmatrix of shape m8n8.
struct MatrixForm {
  unsigned count = 1;  ///< The 1, 2 or 4 of .x1, .x2 and .x4.
  bool trans = false;

  /// "x4.trans". Throws std::invalid_argument if there is no such form.
  std::string name() const {
    if (count != 1 && count != 2 && count != 4) {
      throw std::invalid_argument("a form has 1, 2 or 4 matrices, not " + std::to_string(count));
    }
    return "x" + std::to_string(count) + (trans ? ".trans" : "");
  }
  /// The first lanes, whose addresses count.
  constexpr unsigned rows() const { return count * kTileLines; }
  constexpr LaneSource source(unsigned lane, unsigned element) const {
    return matrix_move_source(trans ? MatrixMove::kM8N8Trans : MatrixMove::kM8N8, lane, element);
  }
};

/// The byte address that each lane gives.
using RowAddresses = std::array<std::uint32_t, 32>;

/// `address(lane)` for each lane.
template <class Address>
constexpr RowAddresses for_lanes(Address address) {
  RowAddresses addresses{};
  for (unsigned lane = 0; lane < addresses.size(); ++lane) addresses[lane] = address(lane);
  return addresses;
}

/// All that ldmatrix and stmatrix read and write.
struct MatrixWarp {
  static constexpr unsigned kLanes = 32;
  static constexpr unsigned kElements = 8;  ///< Of 16 bits: in a lane's registers, and in a row.
  static constexpr unsigned kRowBytes = 16;
  static constexpr unsigned kRows = 64;  ///< In shared memory, to begin with.

  std::vector<std::uint16_t> shared = std::vector<std::uint16_t>(std::size_t{kRows} * kElements);
  /// In bytes from the start of `shared`.
  RowAddresses rows = for_lanes([](unsigned lane) { return lane * kRowBytes; });
  std::array<std::array<std::uint32_t, kElements / 2>, kLanes> registers{};

  /// Counting from the low half of the lane's first register.
  std::uint16_t element(unsigned lane, unsigned index) const {
    return static_cast<std::uint16_t>(registers.at(lane).at(index / 2) >> index % 2 * 16);
  }
  void set_element(unsigned lane, unsigned index, std::uint16_t value) {
    const unsigned shift = index % 2 * 16;
    std::uint32_t& word = registers.at(lane).at(index / 2);
    word = (word & ~(0xFFFFU << shift)) | std::uint32_t{value} << shift;
  }
  /// Its index in `shared`. Throws std::invalid_argument if the row is misaligned.
  std::size_t index_of(LaneSource source) const {
    const std::uint32_t row = rows.at(source.from_lane);
    if (row % kRowBytes == 0) return row / 2 + source.offset;
    throw std::invalid_argument("the row of lane " + std::to_string(source.from_lane) +
                                " is not on a multiple of 16 bytes");
  }

  friend bool operator==(const MatrixWarp&, const MatrixWarp&) = default;
  friend std::ostream& operator<<(std::ostream& out, const MatrixWarp& warp) {
    out << "a warp whose rows are at";
    for (const std::uint32_t row : warp.rows) out << ' ' << row;
    return out;
  }
};

inline void run_ldmatrix(MatrixForm form, MatrixWarp& warp) {
  for (unsigned lane = 0; lane < MatrixWarp::kLanes; ++lane) {
    for (unsigned i = 0; i < 2 * form.count; ++i) {
      warp.set_element(lane, i, warp.shared.at(warp.index_of(form.source(lane, i))));
    }
  }
}

/// The rows must differ.
inline void run_stmatrix(MatrixForm form, MatrixWarp& warp) {
  for (unsigned lane = 0; lane < MatrixWarp::kLanes; ++lane) {
    for (unsigned i = 0; i < 2 * form.count; ++i) {
      warp.shared.at(warp.index_of(form.source(lane, i))) = warp.element(lane, i);
    }
  }
}

}  // namespace gpusim

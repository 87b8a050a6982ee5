// ldmatrix, stmatrix and movmatrix in every shape.
//
// Each lane gives the address of one 16-byte row, and each register takes 128 bytes. In
// ldmatrix.m8n8.x4, element 5 of lane 6 is the high half of register 2. That holds matrix 2, whose
// rows lanes 16 to 23 give. Lane 6 has columns 4 and 5 of its row 1: element 5 from lane 17.
#pragma once

#include <cstdint>

#include "gpusim/layout/fragment.h"
#include "gpusim/layout/lane_source.h"

namespace gpusim {

/// The first two are all that Hopper has. The others are Blackwell's, with a byte to an element.
enum class MatrixMove : std::uint8_t {
  kM8N8,
  kM8N8Trans,
  kM8N16,        ///< ldmatrix, from b6x16_p32 or b4x16_p64.
  kM16N16Trans,  ///< ldmatrix, from b8, b6x16_p32 or b4x16_p64. A matrix takes two registers.
  kM16N8Trans,   ///< stmatrix, of b8.
};

/// How wide an element is in a register.
constexpr unsigned register_element_bits(MatrixMove move) {
  return move == MatrixMove::kM8N8 || move == MatrixMove::kM8N8Trans ? 16 : 8;
}

/// What ldmatrix gives `lane` as its element `index`, counting from the low bits of its first
/// register, and where stmatrix puts that element. In the packed formats the offset counts 6- or
/// 4-bit elements: a row is sixteen of them without gaps, and then padding.
constexpr LaneSource matrix_move_source(MatrixMove move, unsigned lane, unsigned index) {
  const unsigned per_register = 32 / register_element_bits(move);
  const unsigned reg = index / per_register;
  const unsigned part = index % per_register;
  MatrixIndex at;
  switch (move) {
    case MatrixMove::kM8N8:
    case MatrixMove::kM8N8Trans:
      at = ldmatrix_element(lane, part, move == MatrixMove::kM8N8Trans);
      break;
    case MatrixMove::kM8N16:
      at = tile_detail::tile_element(lane, part, 4);
      break;
    case MatrixMove::kM16N16Trans:
      at = tile_detail::tile_element(lane, part, 4).transposed();
      return {reg / 2 * 16 + at.row, reg % 2 * 8 + at.column};
    case MatrixMove::kM16N8Trans:
      at = tile_detail::tile_element(lane, part % 2, 2).transposed();
      at.column += part / 2 * 8;
      break;
  }
  return {reg * kTileLines + at.row, at.column};
}

/// Which lane's register, and which half of it as the offset, movmatrix gives `lane` as its `half`.
constexpr LaneSource movmatrix_source(unsigned lane, unsigned half) {
  const MatrixIndex at = ldmatrix_element(lane, half, true);
  return {at.row * tile_detail::kLanesPerTileLine + at.column / 2, at.column % 2};
}

}  // namespace gpusim

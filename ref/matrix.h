// ldmatrix, stmatrix, movmatrix, and the loads and stores of wmma.
#pragma once

#include <cstddef>
#include <vector>

#include "ref/memory.h"

namespace gpusim::ref {

/// The registers of a warp's lanes. Register i of each holds its share of 8x8 matrix i.
using WarpRegisters = std::vector<Memory>;

/// Lane 8 i + r gives the offset of row r of matrix i.
void ldmatrix(unsigned matrices, bool transpose, Memory& shared,
              const std::vector<unsigned>& row_offsets, WarpRegisters& lanes);
void stmatrix(unsigned matrices, bool transpose, Memory& shared,
              const std::vector<unsigned>& row_offsets, WarpRegisters& lanes);
/// ldmatrix.m8n16 if `rows` is 8, and ldmatrix.m16n16.trans if it is 16. A row in memory is sixteen
/// elements of 4, 6 or 8 bits, and each gets a byte of a register.
void ldmatrix_bytes(unsigned matrices, unsigned rows, unsigned element_bits, Memory& shared,
                    const std::vector<unsigned>& row_offsets, WarpRegisters& lanes);
/// stmatrix.m16n8.trans: a register holds a 16x8 matrix as mma's accumulators do.
void stmatrix_bytes(unsigned matrices, Memory& shared, const std::vector<unsigned>& row_offsets,
                    WarpRegisters& lanes);
/// Transposes matrix 0.
void movmatrix(WarpRegisters& lanes);

/// A matrix in memory, as wmma.load and wmma.store describe it.
struct Tile {
  Type type;
  unsigned rows = 0;
  unsigned columns = 0;
  bool row_major = true;
  std::size_t offset = 0;
  unsigned stride = 0;  ///< In elements.
};

/// PTX leaves wmma's fragments opaque, so a load means only what a store of the product shows:
/// D = A B + C. The numbers must be such that nothing rounds.
void wmma(Memory& memory, const Tile& a, const Tile& b, const Tile& c, const Tile& d);

}  // namespace gpusim::ref

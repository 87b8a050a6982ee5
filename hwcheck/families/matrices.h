// What the probes of mma, wmma and wgmma share: shapes, fragments and the numbers in them.
//
// Matrices are too large to draw. Their elements are noise, of which the kernel keeps the bits that
// a drawn mask has, and takes the others from a drawn pattern. So a case chooses the range of each
// matrix's exponents, the length of its fractions and whether its signs differ.
#pragma once

#include <string>
#include <vector>

#include "gpusim/layout/fragment.h"
#include "hwcheck/families/numbers.h"
#include "hwcheck/fuzz/case.h"

namespace gpusim::hwcheck {

MmaShape shape_in(const Mnemonic& op);

/// How many registers a lane needs for its share of a matrix. They are as wide as register_bits().
unsigned fragment_registers(const Mnemonic& op, MmaOperand operand, const NumberType& type);
unsigned register_bits(const NumberType& type);

/// Of D = A B + C.
struct ProductTypes {
  static ProductTypes of(const Mnemonic& op);

  NumberType d, a, b, c;
};

/// Each declares the matrix "a", "b" or "c", as noise that draw_matrices() gives a character.
Registers matrix_in_registers(Probe& probe, const std::string& name, const NumberType& type,
                              unsigned registers, Output output = Output::kIgnored);
/// `bytes` is a multiple of 4 for each thread. The caller makes the threads wait for each other.
std::string matrix_in_shared_memory(Probe& probe, const std::string& name, unsigned bytes);

/// Does to the array what that code does.
void shape_shared_matrix(State& state, const std::string& name, unsigned block_threads);

/// Aims at sums that are ordinary, cancel, underflow or overflow, and plants a few odd elements.
/// Returns by how much C's exponents exceed those of the products.
int draw_matrices(Dice& dice, Case& drawn, const ProductTypes& types, unsigned threads);

/// What the kernel makes of a matrix in 32-bit registers, with each shifted left by `shift`.
std::vector<ref::Memory> shaped_lanes(State& state, const std::string& name, unsigned shift = 0);

}  // namespace gpusim::hwcheck

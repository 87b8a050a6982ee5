// What the modifiers of a tcgen05.mma and its instruction descriptor say, together.
#pragma once

#include <cstdint>
#include <string_view>

#include "ref/tcgen05/shared_matrix.h"

namespace gpusim::ref::tcgen05 {

struct ProductModifiers {
  std::string_view kind;  ///< Such as "f16" or "mxf4nvf4".
  unsigned blocks = 1;    ///< cta_group.
  bool is_weight_stationary = false;
  bool has_blocks_of_16 = false;  ///< block16 or scale_vec::4X.

  bool is_scaled() const { return kind.starts_with("mx"); }
  bool is_four_bit() const { return kind.starts_with("mxf4"); }
};

struct Multiplicand {
  std::string_view type;
  Packing packing;
  bool is_negated = false;
  bool is_mn_major = false;
  unsigned first_scale_byte = 0;
};

struct ProductForm : ProductModifiers {
  ProductForm(const ProductModifiers& modifiers, std::uint32_t descriptor);

  /// Of A and D, in each block.
  unsigned rows() const { return m / blocks; }
  /// Whether D has only 16 lanes of each 32.
  bool uses_half_the_lanes() const;
  /// How many columns of tensor memory D takes.
  unsigned columns() const { return uses_half_the_lanes() ? n : n * rows() / 128; }
  /// How many elements a row of A has in memory.
  unsigned stored_k() const { return is_sparse ? k / 2 : k; }
  /// For each row of A and each column of B.
  unsigned scales() const;

  Multiplicand a;
  Multiplicand b;
  std::string_view d_type = "f32";
  std::string_view scale_type;
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
  bool is_sparse = false;
  unsigned selector = 0;
  bool saturates = false;
};

}  // namespace gpusim::ref::tcgen05

// For each family of instructions: the layout that some modifiers name, and the names to list.
#pragma once

#include "sim/isa/layout/modifiers.h"
#include "sim/isa/layout/view.h"

namespace gpusim::layout {

Layout ldmatrix_layout(Modifiers& in);
Layout stmatrix_layout(Modifiers& in);
Layout movmatrix_layout(Modifiers& in);
Words matrix_move_names();

Layout mma_layout(Modifiers& in);
Layout wgmma_layout(Modifiers& in);
Words product_names();

Layout tcgen05_layout(Modifiers& in);
Words tcgen05_names();
Layout tcgen05_product_layout(Modifiers& in);
Words tcgen05_product_names();

Layout tma_layout(Modifiers& in);
Layout tensor_load_to_lds_layout(Modifiers& in);
Layout tensor_store_from_lds_layout(Modifiers& in);
Words tile_names();

/// AMD's mnemonics have no modifiers: `in` has the whole name. Nothing if it fits none of them.
std::optional<Layout> amd_layout(Modifiers& in);
Words amd_names();

}  // namespace gpusim::layout

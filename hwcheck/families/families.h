// The fuzzer's families. With why_not_fuzzed(), they account for every form in the table.
#pragma once

#include <string_view>
#include <vector>

#include "hwcheck/fuzz/family.h"

namespace gpusim::hwcheck {

Family load_store_family();
Family ldmatrix_family();
Family cp_async_family();
Family mbarrier_family();
Family bulk_family();
Family tma_tiled_family();
Family tma_im2col_family();
Family tensor_map_family();
Family cluster_family();
Family launch_control_family();
Family atomic_family();
Family contended_family();
Family barrier_family();
Family warp_family();
Family mma_family();
Family tensor_memory_family();
Family tcgen05_product_family();
Family arithmetic_family();
Family packed_arithmetic_family();
Family program_family();

/// Those of PTX, whichever targets have them.
const std::vector<Family>& all_families();
/// Those with a form that `arch` has. Throws InputError unless that is an AMD target, or sm_90a or
/// a later target that ends in "a".
const std::vector<Family>& families_for(std::string_view arch);

}  // namespace gpusim::hwcheck

// The instruction families, one to a file in this folder or below. form.cpp joins them.
#pragma once

#include "sim/isa/ptx/form.h"

namespace gpusim::ptx {

Forms atomic_forms();
Forms barrier_forms();
Forms bulk_copy_forms();
Forms bulk_store_forms();
Forms cache_forms();
Forms call_forms();
Forms collective_forms();
Forms control_forms();
Forms cp_async_forms();
Forms launch_control_forms();
Forms ldmatrix_forms();
Forms load_store_forms();
Forms mbarrier_forms();
Forms mma_forms();
Forms move_forms();
Forms multimem_forms();
Forms tcgen05_forms();  ///< The next five together.
Forms tcgen05_copy_forms();
Forms tcgen05_lifetime_forms();
Forms tcgen05_load_store_forms();
Forms tcgen05_mma_forms();
Forms tcgen05_sync_forms();
Forms tensor_forms();
Forms tensormap_forms();
Forms wgmma_forms();
Forms wmma_memory_forms();

/// All the families of the namespace `arithmetic` together.
Forms arithmetic_forms();

namespace arithmetic {
Forms approximate_forms();
Forms bit_field_forms();
Forms carry_forms();
Forms comparison_forms();
Forms conversion_forms();
Forms float_forms();
Forms float_sign_and_order_forms();
Forms integer_forms();
Forms logic_forms();
Forms packed_conversion_forms();
Forms scalar_video_forms();
Forms simd_video_forms();
}  // namespace arithmetic

}  // namespace gpusim::ptx

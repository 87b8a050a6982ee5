// The instruction families. all_forms() joins them.
#pragma once

#include "sim/isa/amd/form.h"

namespace gpusim::amd {

Forms scalar_forms();
Forms control_forms();
Forms barrier_forms();
Forms wait_forms();
Forms load_store_forms();
Forms transposing_load_forms();
Forms scalar_load_forms();
Forms atomic_forms();
Forms lds_copy_forms();
Forms lane_exchange_forms();
Forms cross_lane_forms();
Forms indexed_move_forms();
Forms vector_integer_forms();
Forms vector_float_forms();
Forms vector_compare_forms();
Forms vector_convert_forms();
Forms wide_convert_forms();
Forms matrix_forms();
Forms tensor_copy_forms();
Forms lds_barrier_forms();

}  // namespace gpusim::amd

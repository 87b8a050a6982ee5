// The instruction families, one to a file in this folder. all_forms() joins them.
#pragma once

#include "sim/isa/ptx/form.h"

namespace gpusim::ptx {

Forms arithmetic_forms();
Forms atomic_forms();
Forms barrier_forms();
Forms bulk_copy_forms();
Forms cache_forms();
Forms call_forms();
Forms collective_forms();
Forms control_forms();
Forms cp_async_forms();
Forms load_store_forms();
Forms matrix_forms();
Forms mbarrier_forms();
Forms move_forms();
Forms tensor_forms();

}  // namespace gpusim::ptx

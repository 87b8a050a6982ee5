// The parts of the arithmetic family, one to a file in this folder.
#pragma once

#include "sim/isa/ptx/form.h"

namespace gpusim::ptx::arithmetic {

Forms approximate_forms();
Forms bit_field_forms();
Forms carry_forms();
Forms comparison_forms();
Forms conversion_forms();
Forms float_forms();
Forms float_sign_and_order_forms();
Forms integer_forms();
Forms logic_forms();
Forms scalar_video_forms();
Forms simd_video_forms();

}  // namespace gpusim::ptx::arithmetic

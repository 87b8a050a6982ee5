#include "sim/isa/ptx/instructions/arithmetic/groups.h"

#include <utility>

#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {

Forms arithmetic_forms() {
  using namespace arithmetic;
  Forms forms;
  for (const auto group : {integer_forms, carry_forms, bit_field_forms, logic_forms, float_forms,
                           float_sign_and_order_forms, approximate_forms, comparison_forms,
                           conversion_forms, scalar_video_forms, simd_video_forms}) {
    for (Form& form : group()) forms.push_back(std::move(form));
  }
  return forms;
}

}  // namespace gpusim::ptx

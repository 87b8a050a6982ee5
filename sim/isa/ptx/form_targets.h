// The part of a form that one target has.
#pragma once

#include <string_view>
#include <vector>

#include "sim/isa/ptx/form.h"

namespace gpusim::ptx {

/// Whether `target` has any spelling of the form.
bool is_on(const Form& form, Target target);
/// The form's groups, without the alternatives that need another target.
std::vector<std::vector<std::string_view>> modifier_groups(const Form& form, Target target);

}  // namespace gpusim::ptx

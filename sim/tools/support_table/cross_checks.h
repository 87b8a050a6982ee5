// Blackwell's forms that a second implementation agrees with.
#pragma once

#include <string_view>

#include "sim/isa/ptx/form.h"

namespace gpusim {

/// What was compared, and with what. Empty if nothing was.
std::string_view cross_check_of(const ptx::Form& form);

}  // namespace gpusim

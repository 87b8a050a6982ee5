// What has not been compared with a GPU, and why.
#pragma once

#include <span>
#include <string_view>

#include "sim/isa/ptx/form.h"

namespace gpusim {

struct Gap {
  std::string_view what;
  std::string_view why;
};

/// Why the fuzzer has no probe for a form. Empty if it should have one.
std::string_view why_not_fuzzed(const ptx::Form& form);

/// What Hopper runs, but the table of forms does not have.
std::span<const Gap> unmodelled_instructions();
/// Empty unless `name`, an opcode with any of its modifiers, is one of those.
std::string_view why_not_modelled(std::string_view name);

}  // namespace gpusim

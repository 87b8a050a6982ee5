// From what a user calls a layout to the layout.
#pragma once

#include <string>
#include <vector>

#include "sim/isa/layout/view.h"

namespace gpusim::layout {

/// By a full or shortened mnemonic, or by Gluon's name. Throws InputError if the name is unknown
/// or ambiguous, and UnsupportedError for an instruction whose layout gpusim lacks.
Layout find_layout(const std::string& name);

/// Every instruction, with examples of those that take sizes.
std::vector<std::string> layout_names();

/// Gluon's operations, new and old, each with the name that it stands for.
struct Alias {
  std::string_view module;  ///< Empty where any will do.
  std::string_view function;
  std::string_view meaning;
  std::string_view example = {};  ///< Modifiers, where it needs some.
};
const std::vector<Alias>& gluon_aliases();

}  // namespace gpusim::layout

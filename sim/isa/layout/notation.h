// A view in the notations of Triton and CuTe.
#pragma once

#include <string>

#include "sim/isa/layout/view.h"

namespace gpusim::layout {

/// Each is empty where the notation cannot say it, as for a padded tile.
struct Notation {
  std::string triton;
  std::string cute;
  std::string cute_meaning;  ///< What the CuTe layout maps to what.
};

Notation notation_of(const View& view);

}  // namespace gpusim::layout

// The dense MFMA and WMMA instructions, for drawing them and for executing them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpusim/layout/amd.h"

namespace gpusim::layout {

struct NamedProduct {
  std::string name;
  std::string_view targets;  ///< Such as "gfx942 and gfx950".
  AmdProduct product;        ///< With 8 bits for f8f6f4.
};

std::vector<NamedProduct> amd_products();

}  // namespace gpusim::layout

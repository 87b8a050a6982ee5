#pragma once

#include "sim/formats/snippet/request.h"
#include "sim/isa/amd/target.h"

namespace gpusim::snippet {

GeneratedKernel generate_amdgcn(const Request& request, amd::Target target);

}  // namespace gpusim::snippet

#pragma once

#include "sim/amd/target.h"
#include "sim/code/request.h"

namespace gpusim::code {

GeneratedKernel generate_amdgcn(const Request& request, amd::Target target);

}  // namespace gpusim::code

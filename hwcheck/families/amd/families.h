// The fuzzer's families for AMD's targets. Their generators keep to what the sources agree on.
#pragma once

#include <vector>

#include "hwcheck/fuzz/family.h"
#include "sim/isa/amd/target.h"

namespace gpusim::hwcheck::amdgcn {

const std::vector<Family>& families_of(amd::Target target);

}  // namespace gpusim::hwcheck::amdgcn

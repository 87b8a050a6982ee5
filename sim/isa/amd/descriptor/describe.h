// What `gpusim descriptor` prints: the dwords, the fields, their problems and the tile.
#pragma once

#include <string>

#include "gpusim/tensor_descriptor.h"

namespace gpusim::amd {

bool is_valid(const DescriptorDwords& dwords);
std::string descriptor_text(const DescriptorDwords& dwords);
std::string descriptor_json(const DescriptorDwords& dwords);

}  // namespace gpusim::amd

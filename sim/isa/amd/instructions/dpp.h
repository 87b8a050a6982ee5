// The modifiers that make a vector instruction take its first source from another lane.
#pragma once

#include <optional>

#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/instructions/lane_plan.h"

namespace gpusim::amd::alu {

/// Nothing if the instruction has none of them.
std::optional<Dpp> decode_dpp(Decoder& in);

}  // namespace gpusim::amd::alu

#pragma once

#include <optional>
#include <string_view>

#include "gpusim/layout/banks.h"
#include "sim/isa/amd/target.h"

namespace gpusim::amd {

/// Whose bank rules hold on `arch`. Nothing unless that is an AMD target.
inline std::optional<LdsTarget> lds_target_of(std::string_view arch) {
  const std::optional<Target> target = parse_target(arch);
  if (!target) return std::nullopt;
  if (*target == kGfx1250) return LdsTarget::kGfx1250;
  return *target == kGfx942 ? LdsTarget::kGfx942 : LdsTarget::kGfx950;
}

}  // namespace gpusim::amd

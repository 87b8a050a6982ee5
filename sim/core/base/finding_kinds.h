#pragma once

#include <array>
#include <string_view>

namespace gpusim {

/// In the order of FindingKind.
inline constexpr std::array<std::string_view, 16> kFindingKindNames{
    "race",       "async-hazard",  "proxy-fence",   "mbarrier",          "deadlock", "divergence",
    "early-exit", "out-of-bounds", "misaligned",    "uninitialized",     "trap",     "step-limit",
    "tensor-map", "unverified",    "tensor-memory", "invalid-descriptor"};

}  // namespace gpusim

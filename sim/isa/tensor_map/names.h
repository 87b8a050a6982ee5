// How traces and messages spell a tensor map's settings, each in the order of its enum.
#pragma once

#include <array>
#include <string_view>

#include "gpusim/tensor_map.h"

namespace gpusim {

inline constexpr std::array<std::string_view, 7> kSwizzleNames{
    "none", "32B", "64B", "128B", "128B_atom_32B", "128B_atom_32B_flip_8B", "128B_atom_64B"};
inline constexpr std::array<std::string_view, 3> kIm2colWideNames{"no", "w", "w128"};

namespace tensor_map {
constexpr std::string_view name_of(Swizzle swizzle) {
  return kSwizzleNames.at(static_cast<unsigned>(swizzle));
}
}  // namespace tensor_map

}  // namespace gpusim

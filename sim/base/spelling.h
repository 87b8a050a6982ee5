// Help with names that a user got wrong.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gpusim {

/// "unknown key 'shap'; did you mean 'shape'?", naming the nearest of `known`.
std::string describe_unknown(std::string_view what, std::string_view name,
                             std::span<const std::string_view> known);

}  // namespace gpusim

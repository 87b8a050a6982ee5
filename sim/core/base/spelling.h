// Help with names that a user got wrong.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpusim {

/// "unknown key 'shap'; did you mean 'shape'?", naming the nearest of `known`.
std::string describe_unknown(std::string_view what, std::string_view name,
                             std::span<const std::string_view> known);

/// Those of `known` that `name` may be a slip for, the likeliest first.
std::vector<std::string_view> near_spellings(std::string_view name,
                                             std::span<const std::string_view> known);

/// "; did you mean 'shape'?"
std::string did_you_mean(std::string_view name);

}  // namespace gpusim

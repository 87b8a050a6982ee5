// Hand-written code as a module in which every sum is an undeclared register, for the decoder to
// say what each must be.
#pragma once

#include <string>
#include <string_view>

#include "sim/formats/snippet/ptx/outline.h"

namespace gpusim::snippet {

inline constexpr std::string_view kDraftKernel = "$$draft";

std::string draft_of(const Request& request, const Outline& outline);

/// The sum that a register of the draft stands for, or null.
const Sum* sum_named(std::string_view name, const Outline& outline);

/// A message about the draft, with the sums that it quotes as the user wrote them.
std::string as_written(std::string message, const Outline& outline);

}  // namespace gpusim::snippet

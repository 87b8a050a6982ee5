// The traces under traces/*/probes, each of which asks a GPU about a rule that is open.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpusim/trace.h"

namespace gpusim::hwcheck {

struct RuleProbe {
  std::string name;
  std::string answers;  ///< The comment at its top, which says what each answer would look like.
  Trace trace;          ///< Its `about` is the question.
};

/// Those for one target, by name. It also takes those of its oldest relative that it has no version
/// of.
std::vector<RuleProbe> probes_for(std::string_view target);

}  // namespace gpusim::hwcheck

// The traces under traces/amd/probes, each of which asks an AMD GPU about a rule that is open.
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

/// Those for one target, by name. gfx950 also takes those of gfx942 that it has no version of.
std::vector<RuleProbe> probes_for(std::string_view target);

}  // namespace gpusim::hwcheck

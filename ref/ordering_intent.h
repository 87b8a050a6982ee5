// Whether a strong read and a strong write exchange data, which needs an order, or are a flag.
//
// The memory model does not tell the two apart, so this goes by the signs in docs/checks.md.
#pragma once

#include "ref/ordering_event.h"

namespace gpusim::ref::ordering {

enum class Intent {
  kFlag,
  kPerhapsData,  ///< Other threads' flags suggest it. What they show depends on the schedule.
  kData,
};

Intent intent_of(const Execution& events, const Event& write, const Event& read);

}  // namespace gpusim::ref::ordering

// Whether a strong read and a strong write exchange data, which needs an order, or are a flag.
//
// The memory model does not tell the two apart, so this goes by the signs in docs/checks.md.
#pragma once

#include "ref/ordering_event.h"

namespace gpusim::ref::ordering {

enum class Answer {
  kNo,
  kPerhaps,  ///< It depends on the schedule, or on which accesses a checker has kept.
  kYes,
};

/// Whether the use of `read` is an error, if nothing orders it with `write`.
Answer needs_fresh_value(const Execution& events, const Event& write, const Event& read);
/// Whether `reset` wipes out what `other` has written, if nothing orders them.
Answer wipes_out(const Execution& events, const Event& reset, const Event& other);

}  // namespace gpusim::ref::ordering

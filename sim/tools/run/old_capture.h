#pragma once

#include "gpusim/trace.h"

namespace gpusim {

/// Whether `trace` has the exact form of a capture that does not yet say that it is one in `about`.
/// Those give every number as the integer with its bits, and do not record the stack limit.
bool is_old_capture(const Trace& trace);

/// Whether `trace` is a capture of any age. What it expects is what one schedule gave.
bool is_capture(const Trace& trace);

/// Generous, and yet a GPU that replays the capture has the memory for it.
inline constexpr std::uint64_t kStackOfOldCapture = 64 << 10;

}  // namespace gpusim

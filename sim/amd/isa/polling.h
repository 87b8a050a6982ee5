#pragma once

#include "sim/amd/decoder.h"

namespace gpusim::amd {

/// Whether a load stands in a short loop that does nothing but load from one address until some
/// value comes. An atomic load within a workgroup is an ordinary instruction, and only that gives
/// it away.
bool is_polling(const Decoder& in);

}  // namespace gpusim::amd

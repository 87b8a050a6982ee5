#pragma once

#include "sim/amd/decoder.h"

namespace gpusim::amd {

/// Whether a load stands in a short loop that does nothing but load from one address until some
/// value comes. An atomic load within a workgroup is an ordinary instruction, and only that gives
/// it away.
bool is_polling(const Decoder& in);

/// Whether a store may be the atomic one that ends such a loop in LDS. Nothing gives it away, so
/// in a kernel that polls a word of LDS, every store of one word is taken for it.
bool may_set_lds_flag(const Decoder& in);

}  // namespace gpusim::amd

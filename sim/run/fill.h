// A buffer's first contents.
#pragma once

#include <cstddef>
#include <span>

#include "gpusim/trace.h"
#include "sim/run/bindings.h"

namespace gpusim {

/// Writes `init`, then `pointers` and `tensor_maps`, into zeroed `bytes`, on up to `threads`
/// threads.
void fill_buffer(const Trace& trace, const Buffer& buffer, const Bindings& bindings,
                 std::span<std::byte> bytes, unsigned threads);

}  // namespace gpusim

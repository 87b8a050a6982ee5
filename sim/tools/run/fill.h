// A buffer's first contents.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "gpusim/trace.h"
#include "sim/tools/run/bindings.h"

namespace gpusim {

/// Writes `init`, then `pointers` and `tensor_maps`, into zeroed `bytes`, on up to `threads`
/// threads.
void fill_buffer(const Trace& trace, const Buffer& buffer, const Bindings& bindings,
                 std::span<std::byte> bytes, unsigned threads);

/// Whether `init` is a rule that gives each element.
bool has_pattern(const Buffer& buffer);
/// The first `size` bytes of such a buffer.
Bytes start_of_pattern(const Buffer& buffer, std::size_t size);

/// Writes only `pointers` and `tensor_maps`. `place(at, size)` says where those bytes are.
void store_references(const Buffer& buffer, const Bindings& bindings,
                      const std::function<std::byte*(std::uint64_t, std::uint64_t)>& place);

}  // namespace gpusim

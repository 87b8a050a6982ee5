// The program's calls to the C library that guarded pages would break.
#pragma once

#include <cstdint>

namespace gpusim {

using BufferListener = void (*)(std::uint64_t address, std::uint64_t bytes, bool writes);

/// Has `listener` hear of each buffer that the program gives to read(), fwrite(), send() and their
/// like, before the kernel touches it, and keeps the program from blocking or taking the guard's
/// signals. Call it again to cover libraries that were loaded since.
void listen_to_system_calls(BufferListener listener);

}  // namespace gpusim

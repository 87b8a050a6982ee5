// Memory through which kernels ask the host for services, such as AMD's printf. It is no part of
// the user's program, so the checks pass it by, and it orders nothing.
#pragma once

#include <cstdint>

namespace gpusim {

inline constexpr std::uint64_t kServiceMemory = std::uint64_t{0x1300} << 32;

}  // namespace gpusim

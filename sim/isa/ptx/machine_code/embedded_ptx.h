// The PTX that ptxas keeps in a cubin, for profilers and debuggers, under -lineinfo or -G.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpusim::ptx {

/// One text for each such file that was linked into the cubin, with its source lines. Any bytes at
/// all may be passed. Throws InputError if they are damaged.
std::vector<std::string> embedded_ptx(std::string_view cubin);

}  // namespace gpusim::ptx

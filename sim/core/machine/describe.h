// Addresses in the words of a report.
#pragma once

#include <cstdint>
#include <string>

namespace gpusim {

class Warp;
struct Kernel;
struct Op;

/// "byte 16 of buffer 'a'", "byte 8 of shared variable 'tile' in block 1 of the cluster".
std::string describe_address(const Warp& warp, std::uint64_t generic);

/// "kernel.cu:12" where the source is known, else "line 57".
std::string describe_line(const Kernel& kernel, const Op& op);

/// "_ZZ6matmulE2as" is "as". Any other name stays as it is.
std::string readable_name(const std::string& symbol);

}  // namespace gpusim

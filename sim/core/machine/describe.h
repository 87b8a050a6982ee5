// Addresses in the words of a report.
#pragma once

#include <cstdint>
#include <string>

namespace gpusim {

class Warp;

/// "byte 16 of buffer 'a'", "byte 8 of shared variable 'tile' in block 1 of the cluster".
std::string describe_address(const Warp& warp, std::uint64_t generic);

/// "_ZZ6matmulE2as" is "as". Any other name stays as it is.
std::string readable_name(const std::string& symbol);

}  // namespace gpusim

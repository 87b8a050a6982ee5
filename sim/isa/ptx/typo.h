// Help with a mnemonic that has a slip in it.
#pragma once

#include <string>
#include <string_view>

namespace gpusim::ptx {

/// "; did you mean 'ld.shared.u32'?", if respelling one word makes `mnemonic` known. Else empty.
std::string suggest_mnemonic(std::string_view mnemonic, bool (*is_known)(std::string_view));

}  // namespace gpusim::ptx

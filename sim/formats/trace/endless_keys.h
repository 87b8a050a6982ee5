#pragma once

#include <string>
#include <string_view>

namespace gpusim {

/// toml++ recurses once for each part of a dotted key, with no limit. This throws InputError for a
/// key that would overflow the stack, counting the keys of the inline tables around it too.
void refuse_endless_keys(std::string_view toml, const std::string& file);

}  // namespace gpusim

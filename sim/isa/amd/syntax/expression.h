// The assembler's integer expressions.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace gpusim::amd {

/// Gives the value of a name, with whatever relocation follows it, as in "table@rel32@lo".
using Resolver = std::function<std::int64_t(std::string_view name)>;

/// Throws InputError, with no file or line.
std::int64_t evaluate(std::string_view text, const Resolver& resolve);

}  // namespace gpusim::amd

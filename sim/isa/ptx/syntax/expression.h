// Constant expressions, which are evaluated as they are parsed.
#pragma once

#include <cstdint>

#include "sim/isa/ptx/syntax.h"
#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::ptx {

/// An integer or floating-point operand.
Operand parse_constant(Lexer& lexer);
std::uint64_t parse_integer(Lexer& lexer);
/// One integer literal, no larger than `limit`: for directives, whose numbers stand side by side.
std::uint32_t parse_count(Lexer& lexer, std::uint32_t limit = ~std::uint32_t{0});

}  // namespace gpusim::ptx

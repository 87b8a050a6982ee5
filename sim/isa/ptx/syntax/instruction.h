#pragma once

#include "sim/isa/ptx/syntax.h"
#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::ptx {

/// A name with an optional offset, or a constant.
Operand parse_scalar(Lexer& lexer);

/// Parses up to and including the semicolon. `first` has been taken: the opcode, or the guard's @.
Instruction parse_instruction(Lexer& lexer, const Token& first);

}  // namespace gpusim::ptx

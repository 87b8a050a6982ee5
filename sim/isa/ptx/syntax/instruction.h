#pragma once

#include <functional>

#include "sim/isa/ptx/syntax.h"
#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::ptx {

/// A name with an optional offset, or a constant.
Operand parse_scalar(Lexer& lexer);

/// Is offered each scalar operand first, and may take it from the lexer. A guard has no mnemonic.
using OperandExtension = std::function<std::optional<Operand>(std::string_view mnemonic)>;

/// Parses up to and including the semicolon. `first` has been taken: the opcode, or the guard's @.
Instruction parse_instruction(Lexer& lexer, const Token& first, const OperandExtension& extension);

}  // namespace gpusim::ptx

// Declarations of registers, variables and parameters.
#pragma once

#include "sim/isa/ptx/syntax.h"
#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::ptx {

/// Whether the next token names a state space.
bool at_declaration(const Lexer& lexer);

/// Parses ".global .u32 a, b[2] = {1, 2};" into `scope`.
void parse_declarations(Lexer& lexer, LexicalScope& scope, bool is_extern);

/// Parses "(.param .u32 a, ...)" into `scope`, and returns how many there are.
unsigned parse_parameters(Lexer& lexer, LexicalScope& scope);

/// Skips ".attribute(...)", if that is next. Returns whether it is .managed.
bool skip_attribute(Lexer& lexer);

}  // namespace gpusim::ptx

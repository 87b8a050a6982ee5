// One statement of hand-written PTX, with the operands that PTX could not spell cut out of it.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/formats/snippet/request.h"
#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::snippet {

using Tokens = std::span<const ptx::Token>;

struct Addend {
  std::string name;                ///< Of a register, a variable or a symbol.
  const Symbol* symbol = nullptr;  ///< If it is a name of the trace.
  bool subtracted = false;
};

/// An operand that has to be computed first, such as tile + %r1 + $(lane * 16) + 4.
struct Sum {
  std::size_t index = 0;  ///< Among those of its launch.
  std::string written;
  std::vector<Addend> addends;
  Expression offset;
  bool in_brackets = false;

  bool is_constant() const { return addends.empty() && offset.is_constant() && !in_brackets; }
};

struct Statement {
  int line = 0;
  std::string written;   ///< On one line, without comments.
  std::string mnemonic;  ///< Empty unless it is an instruction.
  std::vector<const Sum*> sums;
  std::vector<std::string> around;  ///< The text before each sum, and after the last.

  /// With `operands` in the places of the sums.
  std::string spelled_with(std::span<const std::string> operands) const;
  bool ends_thread(bool in_kernel) const;
};

Statement verbatim(Tokens tokens);

struct InstructionContext {
  const Request& request;
  std::span<const std::string_view> hidden;  ///< Symbols whose names the code has declared anew.
  std::deque<Sum>& sums;
};

/// `tokens` end with the semicolon. Throws InputError or UnsupportedError.
Statement read_instruction(Tokens tokens, const InstructionContext& context);

}  // namespace gpusim::snippet

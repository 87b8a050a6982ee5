// The one operand that hand-written code has and PTX lacks: tile + %r1 + $(lane * 16) + 4.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::ptx {

struct Addend {
  std::string name;  ///< Of a register, a variable or something external.
  bool is_external = false;
  bool subtracted = false;
};

struct Sum {
  std::string_view source;
  int line = 0;
  std::vector<Addend> addends;
  std::string offset;  ///< A C expression: the sum with 0 for each addend, and without its $ signs.
  bool in_brackets = false;
  std::string stand_in;  ///< The undeclared register that its instruction has in its place.

  std::string written() const { return on_one_line(source); }
};

/// Whether a name is an address that the code's surroundings give it.
using IsExternal = std::function<bool(std::string_view name)>;

/// The operand that is next in `ahead`, unless PTX can spell that in such an instruction.
std::optional<Sum> peek_sum(Lexer ahead, std::string_view mnemonic, const IsExternal& is_external);

}  // namespace gpusim::ptx

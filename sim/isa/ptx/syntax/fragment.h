// Hand-written PTX: the inside of a kernel, with definitions among its statements and sums among
// its operands. It is parsed as a module, and its text is kept to write an ordinary one from.
#pragma once

#include <deque>
#include <span>

#include "sim/isa/ptx/syntax.h"
#include "sim/isa/ptx/syntax/sum.h"

namespace gpusim::ptx {

struct Statement {
  int line = 0;
  std::string_view source;
  std::string mnemonic;  ///< Empty unless it is an instruction.
  std::vector<const Sum*> sums;

  std::string written() const { return on_one_line(source); }
  /// On one line, with `operands` in the places of the sums.
  std::string written_with(std::span<const std::string> operands) const;
};

/// A variable, a prototype or a function.
struct Definition {
  Statement head;
  std::string function;         ///< Its name, if it has a body.
  std::vector<Statement> body;  ///< Without the outer braces.
};

struct Fragment {
  ModuleSyntax module;                  ///< Its last function is the kernel.
  std::vector<Definition> definitions;  ///< Of the module's scope.
  std::vector<Statement> declarations;  ///< The kernel's outermost ones.
  std::vector<Statement> body;
  std::deque<Sum> sums;
};

/// What the file around a fragment says about it.
struct Surroundings {
  std::string file;
  Target target;
  std::function<int(std::size_t offset)> line_at;
  IsExternal is_external;  ///< The fragment's own declarations hide these names.
};

/// Throws InputError or UnsupportedError.
Fragment parse_fragment(std::string_view text, const Surroundings& surroundings);

}  // namespace gpusim::ptx

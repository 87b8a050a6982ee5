// Hand-written PTX, cut into statements and sorted by where in a module each belongs.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "sim/formats/snippet/ptx/statement.h"
#include "sim/formats/snippet/request.h"

namespace gpusim::snippet {

using Statements = std::vector<Statement>;

/// A variable, a prototype or a function.
struct Definition {
  Statement head;
  std::string function;  ///< Its name, if it has a body.
  Statements body;       ///< Without the outer braces.
};

struct Outline {
  std::vector<Definition> definitions;  ///< For the module's scope.
  Statements declarations;              ///< The kernel's outermost ones.
  Statements body;
  std::deque<Sum> sums;  ///< Of all statements.
};

/// Throws InputError or UnsupportedError.
Outline outline_of(const Request& request);

}  // namespace gpusim::snippet

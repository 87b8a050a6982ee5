// Just enough of PTX's syntax to find an instruction in the text and replace it.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace gpusim::test {

struct Statement {
  int line = 0;
  std::size_t guard = 0;  ///< Offset of the `@`, or else of the mnemonic.
  std::size_t begin = 0;  ///< Offset of the mnemonic.
  std::size_t end = 0;    ///< Offset past the semicolon.
  std::string mnemonic;
  std::string operands;
};

/// The instructions whose mnemonic has a dot in it.
std::vector<Statement> statements_of(std::string_view module);

/// The words between a mnemonic's dots.
using Parts = std::initializer_list<std::string_view>;
bool has_part(std::string_view mnemonic, std::string_view part);
bool has_any(std::string_view mnemonic, Parts parts);

}  // namespace gpusim::test

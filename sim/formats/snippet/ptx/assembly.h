// The text of a generated function, with registers of its own for what the code does not spell out.
#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "sim/core/machine/address.h"
#include "sim/formats/snippet/request.h"
#include "sim/isa/ptx/syntax/fragment.h"
#include "sim/isa/ptx/type.h"

namespace gpusim::snippet {

using ptx::Statement;

/// `statement` as it was written, on a line that reports attribute to it.
std::string marked(const Statement& statement);

/// Starts lines that reports leave out.
std::string generated_mark();

/// "pred", or the untyped "b32" and its like, which every instruction accepts.
std::string_view register_type(unsigned bits);

inline bool is_wide_address(Space space) {
  return space == Space::kGlobal || space == Space::kGeneric;
}

class Assembly {
 public:
  explicit Assembly(const Launch& launch) : launch_(launch) {}

  /// Whom reports attribute the following lines to: nobody, if it is null.
  void attribute_to(const Statement* statement) { statement_ = statement; }
  const Statement* statement() const { return statement_; }

  void add_line(std::string_view line);
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    add_line(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  /// Adds "MNEMONIC RESULT, SOURCES;", and returns the result: a new register of `bits` bits.
  template <class... Sources>
  std::string compute(unsigned bits, std::string_view mnemonic, const Sources&... sources) {
    std::string list;
    ((list += fmt::format(", {}", sources)), ...);
    std::string result = new_register(bits);
    add("{} {}{};", mnemonic, result, list);
    return result;
  }

  std::string new_register(unsigned bits);
  std::string new_label();
  /// A 64-bit register that holds it from the start of the function on.
  std::string coordinate(Coordinate which);

  /// What goes between the function's braces, after the code's own declarations.
  std::string finish() const;

 private:
  std::string linear_index(std::string_view special, Dim3 extent);

  const Launch& launch_;
  const Statement* statement_ = nullptr;
  const Statement* marked_ = nullptr;  // Whose mark is in force at the end of lines_.
  std::string start_;
  std::string lines_;
  std::map<unsigned, unsigned> register_counts_;  // By width.
  unsigned labels_ = 0;
  std::map<Coordinate, std::string> coordinates_;
};

}  // namespace gpusim::snippet

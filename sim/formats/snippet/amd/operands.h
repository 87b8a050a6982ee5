// The operands that no assembler takes: names of buffers, and $(...). A constant becomes a number
// where one may stand. Anything else becomes a register, which is filled before the code starts.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/formats/snippet/amd/source.h"

namespace gpusim::snippet {

struct PreparedOperand {
  std::string buffer;  ///< The global one whose address is added, if any.
  Expression value;
  RegisterRange vector;                 ///< A pair, which holds it in each lane.
  std::optional<RegisterRange> scalar;  ///< A pair too, if the instruction wants that.
  int line = 0;
};

/// The registers that the code leaves alone.
class FreeRegisters {
 public:
  explicit FreeRegisters(const std::vector<RegisterRange>& named);

  /// Throws an Error that has no line if there are too few.
  RegisterRange take(char file, unsigned count);
  unsigned end_of(char file) const { return ends_.at(file); }

 private:
  std::map<char, unsigned> ends_;
};

class Operands {
 public:
  Operands(const Request& request, FreeRegisters& free) : request_(request), free_(free) {}

  /// The line as an assembler takes it.
  std::string rewrite(const SourceLine& line);

  const std::vector<PreparedOperand>& prepared() const { return prepared_; }
  /// The shared buffers that were named, with their addresses.
  const std::vector<std::pair<const Symbol*, std::uint64_t>>& shared() const { return shared_; }
  std::uint64_t lds_bytes() const { return lds_bytes_; }

 private:
  std::string rewrite_instruction(std::string_view text, int line);
  std::string prepare(std::string_view operand, bool is_scalar, std::string_view mnemonic,
                      int line);
  const Symbol* symbol_at(std::string_view text) const;
  bool is_sum(std::string_view operand) const;
  std::uint64_t lds_address(const Symbol& symbol);
  /// Replaces the names of shared buffers with numbers; and each $(...), with one if `must_fold`
  /// and otherwise with (...).
  std::string substitute(std::string_view text, bool must_fold);

  const Request& request_;
  FreeRegisters& free_;
  std::vector<PreparedOperand> prepared_;
  std::map<std::pair<std::string, bool>, std::string> registers_;  // By text, and if scalar.
  std::vector<std::pair<const Symbol*, std::uint64_t>> shared_;
  std::uint64_t lds_bytes_ = 0;
};

}  // namespace gpusim::snippet

// The parts of an instruction's name, for code that reads PTX without decoding it.
#pragma once

#include <string_view>
#include <vector>

#include "gpusim/dtype.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::init_trace {

class Mnemonic {
 public:
  explicit Mnemonic(const ptx::Instruction& instruction);

  /// Whether the opcode is one of these.
  bool is(std::initializer_list<std::string_view> opcodes) const;
  bool has(std::string_view modifier) const;
  /// The modifiers that say what numbers are meant, in order. Bit types such as .b32 do not.
  std::vector<DType> number_types() const;
  /// Of the last type of any kind; 0 if there is none.
  unsigned bytes() const;
  /// The 2 of .2d; 0 if there is none.
  unsigned rank() const;

 private:
  std::vector<std::string_view> parts_;
};

/// Of a scalar type that says what numbers are meant. A pair such as f16x2 gives its halves' type.
std::optional<DType> number_type(ptx::Type type);
DType unsigned_type(unsigned bytes);

}  // namespace gpusim::init_trace

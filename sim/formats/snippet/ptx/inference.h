// Finds what each undeclared register and each sum has to be, by asking the decoder.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/machine/address.h"
#include "sim/formats/snippet/request.h"
#include "sim/isa/ptx/syntax/fragment.h"
#include "sim/isa/ptx/type.h"

namespace gpusim::snippet {

struct Register {
  ptx::Type type = ptx::Type::kB32;  ///< As wide as the register. It tells floats from integers.
  bool declared = false;
  bool may_be_unwritten = false;  ///< Its first mention does not give it a value in every lane.
};

using Registers = std::map<std::string, Register>;

struct AddendType {
  unsigned bits = 0;           ///< Of a register.
  std::optional<Space> space;  ///< Of a variable or a symbol.
  const Symbol* symbol = nullptr;
};

struct SumType {
  Expression offset;
  bool is_constant = false;
  std::optional<ptx::Type> type;  ///< None where the instruction demands a constant.
  std::optional<Space> address;   ///< The space, if it is used as an address.
  std::vector<AddendType> addends;
};

struct Inferred {
  /// The undeclared registers of each function by its name, which is empty for the kernel. That
  /// also has the declared ones that the request asks for.
  std::map<std::string, Registers> registers;
  std::map<const ptx::Sum*, SumType> sums;
};

/// Readies the module of `fragment` for decoding, and decodes it. Throws InputError for code that
/// is not PTX, or that no choice of widths would make so.
Inferred infer_types(const Request& request, ptx::Fragment& fragment);

}  // namespace gpusim::snippet

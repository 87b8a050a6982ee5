// Finds what each undeclared register and each sum has to be, by decoding a draft of the module.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/machine/address.h"
#include "sim/formats/snippet/ptx/outline.h"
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
};

struct SumType {
  std::optional<ptx::Type> type;  ///< None where the instruction demands a constant.
  std::optional<Space> address;   ///< The space, if it is used as an address.
  std::vector<AddendType> addends;
};

struct Inferred {
  /// The undeclared registers of each function by its name, which is empty for the kernel. That
  /// also has the declared ones that the request asks for.
  std::map<std::string, Registers> registers;
  std::vector<SumType> sums;  ///< By Sum::index.
};

/// Throws InputError for code that is not PTX, or that no choice of widths would make so.
Inferred infer_types(const Request& request, const Outline& outline);

}  // namespace gpusim::snippet

// The table of AMDGCN instructions. One row:
//
//   {"s_andn2_b32|s_and_not1_b32", kAll, binary<1, 1, 1>(and_not)}
//
// It names what gfx9 and gfx1250 call one instruction, without the suffix of its encoding.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/amd/target.h"

namespace gpusim::amd {

class Decoder;

struct Form {
  std::string names;
  Targets targets = kAll;
  /// Binds the operands and picks the handler.
  std::function<void(Decoder& in)> decode;
};

using Forms = std::vector<Form>;

/// Every form of every family in instructions/. A name has at most one on each target.
const Forms& all_forms();
std::vector<std::string_view> names_of(const Form& form);

/// Less _e32, _e64, _dpp or _sdwa. One half of a dual instruction is named as it is alone.
std::string plain_name(std::string_view mnemonic);
/// What the assembler makes of an older name on gfx1250. Any other name stays as it is.
std::string current_name(std::string name, Target target);

/// Null if gpusim does not know the instruction on any of `targets`.
const Form* find_form(std::string_view name, Targets targets);

}  // namespace gpusim::amd

#pragma once

#include <optional>
#include <string_view>

#include "gpusim/layout/banks.h"

namespace gpusim::banks {

/// What the banks see of an instruction.
struct Instruction {
  unsigned bytes = 0;                     ///< For each lane.
  unsigned element_bytes = 0;             ///< 0 if the mnemonic does not tell.
  unsigned lanes = SharedAccess::kLanes;  ///< How many give an address.
  SharedOp op = SharedOp::kLoad;
  std::optional<BankRule> lds_rule;  ///< For AMD, in place of `op`.

  unsigned alignment() const { return std::bit_ceil(bytes); }
  BankRule rule_for(const LaneAccess& access) const;
  Wavefronts cost_of(const LaneAccess& access) const {
    return count_wavefronts(rule_for(access), access);
  }
};

/// Takes a full or shortened mnemonic; PTX needs no `arch`. Throws UnsupportedError if the
/// instruction's bank rule is unknown, and InputError.
Instruction find_instruction(std::string_view mnemonic, std::string_view arch);

}  // namespace gpusim::banks

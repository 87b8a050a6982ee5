// The operands that an arithmetic instruction takes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hwcheck/families/numbers.h"

namespace gpusim::hwcheck {

struct Parameter {
  NumberType type;
  unsigned register_bits = 0;
  /// If it counts bits, most values are no larger than this.
  std::optional<unsigned> usual_limit;
  bool exceeds_limit = true;  ///< False if PTX leaves larger values undefined.
  std::string literal;        ///< If there is one, it stands in for the register.
  std::string prefix;         ///< Such as the "!" before a predicate.
  std::string suffix;         ///< Such as a video instruction's selector.
};

/// The destination, then the sources. The dice decide what the mnemonic leaves open.
std::vector<Parameter> signature_of(Dice& dice, const Mnemonic& op);

}  // namespace gpusim::hwcheck

// What there is to fuzz. Each family is defined in hwcheck/families.
#pragma once

#include <string_view>
#include <vector>

#include "hwcheck/fuzz/mnemonic.h"
#include "hwcheck/fuzz/probe.h"

namespace gpusim::hwcheck {

/// Forms that one function can write probes for. With no opcode, its probes test no single form.
struct Subject {
  Selection selection;
  Probe (*make)(Dice& dice, const Mnemonic& op);
};

struct Family {
  std::string_view name;
  std::vector<Subject> subjects;
  /// In a round of a campaign. It gets more if it has many forms.
  unsigned fewest_batches = 32;
};

}  // namespace gpusim::hwcheck

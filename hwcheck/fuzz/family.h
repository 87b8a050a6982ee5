// What there is to fuzz. Each family is defined in hwcheck/families.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "hwcheck/fuzz/mnemonic.h"
#include "hwcheck/fuzz/probe.h"

namespace gpusim::hwcheck {

/// Forms that one function can write probes for. With no opcode, its probes test no single form.
struct Subject {
  Selection selection;
  std::function<Probe(Dice& dice, const Mnemonic& op)> make;
  /// Narrows the targets that have its forms, or stands for them if it has no opcode.
  ptx::Targets targets = ptx::kSm90;
};

struct Family {
  std::string_view name;
  std::vector<Subject> subjects;
  /// In a round of a campaign. It gets more if it has many forms.
  unsigned fewest_batches = 32;
  ptx::Target target = ptx::kSm90a;  ///< Of PTX. families_for() sets it.
};

}  // namespace gpusim::hwcheck

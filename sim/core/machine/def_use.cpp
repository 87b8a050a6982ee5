#include "sim/core/machine/def_use.h"

namespace gpusim {

DefUse::DefUse(const Kernel& kernel)
    : kernel_(kernel), readers_(kernel.registers), writers_(kernel.registers) {
  for (const Op& op : kernel.ops) {
    for (const RegisterUse& use : kernel.uses_of(op))
      (use.writes ? writers_ : readers_)[use.number].push_back(kernel.pc_of(op));
  }
}

DefUse::Registers DefUse::inputs(Pc pc) const {
  Registers found;
  for (const RegisterUse& use : kernel_.uses_of(kernel_.ops[pc])) {
    if (use.reads && !use.is_address && use.bits != 1) found.push_back(use.number);
  }
  return found;
}

DefUse::Registers DefUse::results(Pc pc) const {
  Registers found;
  for (const RegisterUse& use : kernel_.uses_of(kernel_.ops[pc])) {
    if (use.writes) found.push_back(use.number);
  }
  return found;
}

bool DefUse::offsets(Pc pc, unsigned input) const {
  const Offsets rule = kernel_.traits[pc].offsets;
  return rule == Offsets::kAny || (rule == Offsets::kEither && input < 2) ||
         (rule == Offsets::kFirst && input == 0) || (rule == Offsets::kAddend && input == 2);
}

void DefUse::settle(const std::function<void(Pc)>& step) {
  for (Pc pc = 0; pc < kernel_.ops.size(); ++pc) step(pc);
  while (!changed_.empty()) {
    const RegisterNumber number = changed_.back();
    changed_.pop_back();
    for (const Pc pc : readers_[number]) step(pc);
    for (const Pc pc : writers_[number]) step(pc);
  }
}

}  // namespace gpusim

#include "sim/core/machine/def_use.h"

namespace gpusim {

DefUse::DefUse(const Kernel& kernel)
    : kernel_(kernel), readers_(kernel.registers), writers_(kernel.registers) {
  for (const Op& op : kernel.ops) {
    const Pc pc = kernel.pc_of(op);
    for (const RegisterUse& use : kernel.uses_of(op)) {
      if (use.reads) readers_[use.number].push_back(pc);
      if (use.writes) writers_[use.number].push_back(pc);
    }
    const RegisterNumber guard = kernel.traits[pc].guard;
    for (unsigned word = 0; guard != kNoRegister && word < kernel.hardware.warp_size / 32; ++word)
      readers_[guard + word].push_back(pc);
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

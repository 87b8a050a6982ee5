// What a mnemonic's modifiers mean for its operands.
#pragma once

#include <optional>
#include <string>

#include "hwcheck/fuzz/mnemonic.h"
#include "hwcheck/fuzz/probe.h"
#include "ref/reduction.h"

namespace gpusim::hwcheck {

/// Of the elements: f16 for f16x2. Nothing if the mnemonic has no type, or none yet.
std::optional<ref::Type> find_type(const Mnemonic& op);
ref::Type type_of(const Mnemonic& op);
/// 2 for f16x2 and bf16x2.
unsigned packing_of(const Mnemonic& op);
/// Nothing if the instruction only moves data.
std::optional<ref::Op> operation_of(const Mnemonic& op);

/// The operand that .L2::cache_hint takes, after its comma. Empty without that modifier.
std::string cache_policy(Probe& probe, const Mnemonic& op);

/// Each thread's `count` values of `bits` each, as one operand.
class Vector {
 public:
  /// `array` needs only its name, input and output.
  Vector(Probe& probe, Array array, unsigned bits, unsigned count = 1);

  const std::string& operand() const { return operand_; }
  /// With `_` for the elements whose bit is set.
  std::string operand_with_sinks(unsigned sinks) const;
  /// To be called once an instruction has written the operand.
  void written(Probe& probe) const;

 private:
  Registers registers_;
  std::string operand_;
};

}  // namespace gpusim::hwcheck

#include "hwcheck/families/operands.h"

#include <array>
#include <stdexcept>

namespace gpusim::hwcheck {

using namespace ref;

std::optional<Type> find_type(const Mnemonic& op) {
  if (op.has_any({"f16x2", "bf16x2"})) return op.has("f16x2") ? kF16 : kBf16;
  for (const Type type : {kB8, kB16, kB32, kB64, kB128, kU8, kU16, kU32, kU64, kS8, kS16, kS32,
                          kS64, kF16, kBf16, kF32, kF64}) {
    if (op.has(type.name)) return type;
  }
  return std::nullopt;
}

Type type_of(const Mnemonic& op) {
  if (const std::optional<Type> type = find_type(op)) return *type;
  throw std::logic_error(op.text() + " has no type");
}

unsigned packing_of(const Mnemonic& op) { return op.has_any({"f16x2", "bf16x2"}) ? 2 : 1; }

std::optional<ref::Op> operation_of(const Mnemonic& op) {
  constexpr std::array kNames{"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"};
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if (op.has(kNames[i])) return static_cast<ref::Op>(i);
  }
  return std::nullopt;
}

std::string cache_policy(Probe& probe, const Mnemonic& op) {
  if (!op.has("L2::cache_hint")) return "";
  probe.emit("createpolicy.fractional.L2::evict_first.b64 %policy, 0.5;");
  return ", %policy";
}

Vector::Vector(Probe& probe, Array array, unsigned bits, unsigned count) {
  const bool is_wide = bits == 128;
  array.dtype = unsigned_dtype(bits);
  array.count = is_wide ? 2 : count;
  registers_ = probe.per_thread(array);
  operand_ = is_wide ? "%" + array.name : registers_.operand();
  if (is_wide) probe.emit("mov.b128 {}, {};", operand_, registers_.braced());
}

std::string Vector::operand_with_sinks(unsigned sinks) const {
  Registers kept = registers_;
  for (std::size_t i = 0; i < kept.names.size(); ++i) {
    if ((sinks >> i & 1) != 0) kept.names[i] = "_";
  }
  return sinks == 0 ? operand_ : kept.braced();
}

void Vector::written(Probe& probe) const {
  if (operand_ != registers_.operand()) {
    probe.emit("mov.b128 {}, {};", registers_.braced(), operand_);
  }
}

}  // namespace gpusim::hwcheck

// Arithmetic, comparisons, conversions and mov. Only the GPU checks these: ref/ has no model.
#include <algorithm>
#include <set>

#include "hwcheck/families/error_bounds.h"
#include "hwcheck/families/families.h"
#include "hwcheck/families/operands.h"
#include "hwcheck/families/packed_arithmetic.h"
#include "hwcheck/families/signature.h"
#include "hwcheck/fuzz/case.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using LaneValues = std::vector<std::uint64_t>;

constexpr std::size_t kCapacity = 256;

std::string source_name(std::size_t index) { return {"abcef"[index]}; }

std::string coin(Probe& probe, const std::string& name) {
  return probe.per_thread(
      {.name = name, .dtype = DType::kU8, .input = kNoise, .range = {{0, 1}}})[0];
}

/// The sources of an instruction, and how a lane's values for them are drawn.
class Sources {
 public:
  Sources(std::vector<Parameter> parameters, std::optional<ErrorBound> bound)
      : parameters_(std::move(parameters)), bound_(bound) {
    for (const Parameter& each : parameters_) types_.push_back(each.type);
  }

  /// Returns the operands, each after a comma.
  std::string declare(Probe& probe) const {
    std::string operands;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Parameter& each = parameters_[i];
      const std::string value =
          each.literal.empty()
              ? probe.per_thread({source_name(i), unsigned_dtype(each.register_bits)})[0]
              : each.literal;
      operands += ", " + each.prefix + value + each.suffix;
    }
    return operands;
  }

  void operator()(Dice& dice, Case& drawn) const {
    for (unsigned lane = 0; lane < ref::kWarpSize; ++lane) {
      // One choice for each lane lets all but the guilty one shrink to zeros.
      const std::uint64_t choice = dice.bits();
      if (choice == 0) continue;
      Dice own{rc::Random(choice)};
      const LaneValues values = own.until([&] { return draw_lane(own); },
                                          [&](const LaneValues& made) { return is_defined(made); });
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!parameters_[i].literal.empty()) continue;
        const ref::Type held{"b", std::max(parameters_[i].register_bits, 8U)};
        drawn.of(source_name(i), lane).set(held, 0, values[i]);
      }
    }
  }

 private:
  LaneValues draw_lane(Dice& dice) const {
    LaneValues values = hard_operands(dice, types_);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Parameter& each = parameters_[i];
      if (each.register_bits > each.type.bits()) values[i] |= dice.bits() << each.type.bits();
      if (each.usual_limit && !(each.exceeds_limit && dice.one_in(4))) {
        values[i] = dice.below(*each.usual_limit + 1);
      }
    }
    return values;
  }

  bool is_defined(const LaneValues& values) const {
    // Which of several f64 NaNs comes out depends on how the assembler orders the operands.
    unsigned nans = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (types_[i].format == numeric::kF64 && numeric::kF64.is_nan(values[i])) ++nans;
    }
    if (nans > 1) return false;
    if (!bound_) return true;
    const auto number = [&](std::uint64_t bits) {
      return widen(types_[0].format.value(), bits & types_[0].element_mask());
    };
    return bound_->covers(number(values.front()), number(values.back()));
  }

  std::vector<Parameter> parameters_;
  std::vector<NumberType> types_;
  std::optional<ErrorBound> bound_;
};

bool writes_second_predicate(Dice& dice, const Mnemonic& op) {
  if (op.has("lop3")) return op.has_any({"and", "or"});
  if (!op.has("setp") || op.has_any({"f16", "bf16"})) return false;
  return packing_of(op) == 2 || dice.one_in(2);
}

/// CUDA 13.0 loses the guard of some testp and video instructions as it expands them. It turns a
/// guarded abs or neg into a selection, which changes the NaN that PTX leaves unspecified.
bool may_be_guarded(const Mnemonic& op) {
  const std::string& opcode = op.words()[0];
  if (opcode == "abs" || opcode == "neg") return !type_of(op).is_float();
  return opcode != "testp" && !opcode.starts_with('v');
}

/// An instruction whose result is compared bit for bit. Nothing is next to it that it could fuse
/// with.
void emit_exact(Probe& probe, Dice& dice, const Mnemonic& op, const Parameter& result,
                const std::string& sources) {
  const auto output = [&](const std::string& name, unsigned bits) {
    return probe.per_thread({name, unsigned_dtype(bits), 1, kZeros, kExact})[0];
  };
  std::string destination = output("d", result.register_bits) + result.suffix;
  if (writes_second_predicate(dice, op)) destination += "|" + output("q", 1);
  const std::string guard =
      may_be_guarded(op) && dice.one_in(4) ? "@" + coin(probe, "active") + " " : "";
  const bool chains = op.has_any({"cc", "addc", "subc", "madc"});
  const std::string carry = chains ? output("carry", 32) : "";
  if (chains) {
    probe.emit("selp.u32 %spare, 1, 0, {};", coin(probe, "carry_in"));
    probe.emit("{}.cc.u32 %spare, %spare, {};", dice.pick({"add", "sub"}), dice.pick({-1, 1}));
  }
  probe.emit("{}{} {}{};", guard, op.text(), destination, sources);
  if (chains) probe.emit("addc.u32 {}, 0, 0;", carry);
}

/// The elements of a packed result are compared one by one, as numbers.
void emit_approximate(Probe& probe, const Mnemonic& op, const NumberType& type, Tolerance tolerance,
                      const std::string& sources) {
  const Registers elements =
      probe.per_thread({"d", type.dtype, type.packing, kZeros, kExact, std::nullopt, tolerance});
  probe.emit("{} %result{};", op.text(), sources);
  probe.emit("mov.b{} {}, %result;", type.bits(), elements.operand());
}

Probe compute(Dice& dice, const Mnemonic& op) {
  const std::vector<Parameter> signature = signature_of(dice, op);
  const std::optional<ErrorBound> bound = error_bound(dice, op);
  const Sources sources({signature.begin() + 1, signature.end()}, bound);
  Probe probe;
  const std::string operands = sources.declare(probe);
  if (bound) {
    emit_approximate(probe, op, signature[0].type, bound->tolerance, operands);
  } else {
    emit_exact(probe, dice, op, signature[0], operands);
  }
  probe.capacity = kCapacity;
  probe.draw = sources;
  return probe;
}

/// mov copies a vector, or packs or unpacks a value of a type that is only bits.
Probe move(Dice& dice, const Mnemonic& op) {
  if (op.has("pred")) return compute(dice, op);
  const ref::Type type = type_of(op);
  const unsigned count = op.digit("v#");
  const bool regroups = count == 1 && type.name.starts_with('b');
  const unsigned parts = regroups ? std::min(dice.pick({1U, 2U, 4U}), type.bits / 16) : 1;
  const bool packs = dice.one_in(2);
  Probe probe;
  const auto side = [&](const Array& array, unsigned pieces) {
    return Vector(probe, array, type.bits / pieces, count * pieces);
  };
  const Vector from = side({.name = "a", .input = kNoise}, packs ? parts : 1);
  const Vector to = side({.name = "d", .input = kZeros, .output = kExact}, packs ? 1 : parts);
  probe.emit("@{} {} {}, {};", coin(probe, "active"), op.text(), to.operand(), from.operand());
  to.written(probe);
  probe.capacity = kCapacity;
  return probe;
}

/// The assembler takes no vector of over 128 bits.
bool is_movable(const Mnemonic& op) {
  return !op.has("v4") || find_type(op).value_or(ref::kB32).bits < 64;
}

std::vector<std::string> arithmetic_opcodes() {
  std::set<std::string> opcodes;
  for (const ptx::Form& form : ptx::arithmetic_forms()) opcodes.emplace(opcode_of(form));
  return {opcodes.begin(), opcodes.end()};
}

}  // namespace

Family arithmetic_family() {
  const auto is_older = [](const Mnemonic& op) { return !is_packed_arithmetic(op); };
  return {"arithmetic",
          {{{arithmetic_opcodes(), is_older}, compute}, {{{"mov"}, is_movable}, move}}};
}

}  // namespace gpusim::hwcheck

// The arithmetic that Blackwell adds, which ref/ has a model of: f32x2, mixed precision, min and
// max of three, and the conversions of narrow floats.
#include "hwcheck/families/packed_arithmetic.h"

#include <algorithm>
#include <array>

#include "hwcheck/families/families.h"
#include "hwcheck/families/numbers.h"
#include "hwcheck/families/operands.h"
#include "hwcheck/fuzz/case.h"
#include "ref/conversion.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using Operands = std::vector<std::uint64_t>;
using LaneModel = std::function<ref::Word(const Operands&)>;

/// Declares the result "d" and a source for each of `types`, all in registers of at least 16 bits.
class EachLaneProbe {
 public:
  EachLaneProbe(unsigned result_bits, const std::vector<std::string>& types)
      : result_{"b", std::max(result_bits, 16U)} {
    probe.per_thread({"d", unsigned_dtype(result_.bits), 1, kZeros, kExact});
    for (const std::string& type : types) {
      const Array source{name_of(sources.names.size()),
                         unsigned_dtype(types_.emplace_back(type).bits())};
      sources.names.push_back(probe.per_thread(source)[0]);
    }
  }

  /// "%a, %b", for two sources.
  std::string listed() const { return sources.braced().substr(1, sources.braced().size() - 2); }

  Probe with(const LaneModel& model) && {
    probe.capacity = 256;
    probe.draw = [types = types_, result = result_, model](Dice& dice, Case& drawn) {
      std::vector<Operands> lanes(ref::kWarpSize, Operands(types.size()));
      for (unsigned lane = 0; lane < ref::kWarpSize; ++lane) {
        // One choice for each lane lets all but the guilty one shrink to zeros.
        const std::uint64_t choice = dice.bits();
        Dice own{rc::Random(choice)};
        if (choice != 0) lanes[lane] = hard_operands(own, types);
        for (std::size_t i = 0; i < types.size(); ++i)
          drawn.of(name_of(i), lane).set({"b", types[i].bits()}, 0, lanes[lane][i]);
      }
      drawn.model = [=](State& state) {
        for (unsigned lane = 0; lane < ref::kWarpSize; ++lane)
          state.of("d", lane).set(result, 0, model(lanes[lane]));
      };
    };
    return std::move(probe);
  }

  Probe probe;
  Registers sources;

 private:
  static std::string name_of(std::size_t source) { return {"abcef"[source]}; }

  ref::Type result_;
  std::vector<NumberType> types_;
};

float float_in(std::uint64_t bits, ref::Type type = ref::kF32) {
  return static_cast<float>(to_number(type, bits & type.all_ones()));
}

ref::Word rounded_result(const Mnemonic& op, const std::vector<float>& values) {
  const ref::FloatModifiers modifiers = float_modifiers(op);
  if (op.has("fma")) return multiply_add(modifiers, values[0], values[1], values[2]);
  if (op.has("mul")) return multiply(modifiers, values[0], values[1]);
  return add(modifiers, values[0], op.has("sub") ? -values[1] : values[1]);
}

Probe on_pairs(Dice& /*dice*/, const Mnemonic& op) {
  EachLaneProbe lanes(64, std::vector<std::string>(op.has("fma") ? 3 : 2, "f32x2"));
  lanes.probe.emit("{} %d, {};", op.text(), lanes.listed());
  return std::move(lanes).with([op](const Operands& pairs) {
    ref::Word both = 0;
    for (const unsigned shift : {0, 32}) {
      std::vector<float> values;
      for (const std::uint64_t pair : pairs) values.push_back(float_in(pair >> shift));
      both |= rounded_result(op, values) << shift;
    }
    return both;
  });
}

Probe in_mixed_precision(Dice& /*dice*/, const Mnemonic& op) {
  const ref::Type half = type_of(op);
  std::vector<std::string> types(op.has("fma") ? 2 : 1, std::string(half.name));
  types.emplace_back("f32");
  EachLaneProbe lanes(32, types);
  lanes.probe.emit("{} %d, {};", op.text(), lanes.listed());
  return std::move(lanes).with([op, half](const Operands& sources) {
    std::vector<float> values;
    for (const std::uint64_t& bits : sources)
      values.push_back(float_in(bits, &bits == &sources.back() ? ref::kF32 : half));
    return rounded_result(op, values);
  });
}

Probe of_three(Dice& /*dice*/, const Mnemonic& op) {
  EachLaneProbe lanes(32, {"f32", "f32", "f32"});
  lanes.probe.emit("{} %d, {};", op.text(), lanes.listed());
  return std::move(lanes).with([op](const Operands& bits) {
    return extreme(float_modifiers(op), operation_of(op).value(),
                   {float_in(bits[0]), float_in(bits[1]), float_in(bits[2])});
  });
}

/// A type of cvt, such as e2m1x4.
struct PackedType {
  explicit PackedType(const std::string& name)
      : element(name.substr(0, name.find('x'))), count(name == element ? 1 : name.back() - '0') {}

  unsigned element_bits() const { return element == "f32" ? 32 : ref::packed_width(element); }
  unsigned bits() const { return count * element_bits(); }

  /// The highest first.
  std::vector<double> values_in(std::uint64_t bits) const {
    if (element == "f32") return {float_in(bits)};
    return {ref::value_of(element, bits >> element_bits()), ref::value_of(element, bits)};
  }

  std::string element;
  unsigned count;
};

Probe narrow_conversion(Dice& /*dice*/, const Mnemonic& op) {
  const PackedType to(op.words().end()[-2]);
  const PackedType from(op.words().back());
  std::vector<std::string> types(to.count / from.count,
                                 from.bits() < 32 ? "b16" : op.words().back());
  if (op.has("rs")) types.emplace_back("b32");
  EachLaneProbe lanes(to.bits(), types);
  const std::string sources = to.count == 4 ? "{%a, %b, %c, %e}, %f" : lanes.listed();
  if (to.bits() == 8) {
    lanes.probe.emit("{{ .reg .b8 byte; {} byte, {}; cvt.u16.u8 %d, byte; }}", op.text(), sources);
  } else if (from.bits() == 8) {
    lanes.probe.emit("{{ .reg .b8 byte; cvt.u8.u16 byte, %a; {} %d, byte; }}", op.text());
  } else {
    lanes.probe.emit("{} %d, {};", op.text(), sources);
  }
  return std::move(lanes).with([=](const Operands& sources) {
    const ref::Conversion conversion{to.element, float_modifiers(op).rounding, op.has("relu"),
                                     op.has("satfinite")};
    std::vector<std::optional<double>> chances(to.count);
    if (op.has("rs"))
      std::ranges::copy(ref::chances_from(to.element, sources.back()), chances.begin());
    ref::Word packed = 0;
    for (unsigned i = 0; i < to.count; ++i) {
      const double value = from.values_in(sources[i / from.count])[i % from.count];
      packed = packed << to.element_bits() | convert(conversion, value, chances[i]);
    }
    return packed;
  });
}

bool may_be_mixed(const Mnemonic& op) { return op.has("f32") || !op.has_any({"f16", "bf16"}); }

bool may_take_three(const Mnemonic& op) { return !op.has("xorsign"); }

/// From two halves to two floats of up to 8 bits. Most of these need PTX 9.1.
bool needs_later_ptx(const Mnemonic& op) {
  return op.words().size() > 2 && op.words().back().ends_with("16x2") &&
         op.words().end()[-2].starts_with('e');
}

constexpr std::array<std::string_view, 5> kNewConversions{"rs", "e2m1x2", "e2m3x2", "e3m2x2",
                                                          "ue8m0x2"};

}  // namespace

ref::FloatModifiers float_modifiers(const Mnemonic& op) {
  using enum ref::Rounding;
  return {op.has("rz")   ? kTowardZero
          : op.has("rm") ? kDown
          : op.has("rp") ? kUp
                         : kNearest,
          op.has("ftz"), op.has("sat"), op.has("abs"), op.has("NaN")};
}

bool is_packed_arithmetic(const Mnemonic& op) {
  const std::string& opcode = op.words()[0];
  if (opcode == "min" || opcode == "max") return op.has("abs") && !op.has("xorsign");
  if (opcode == "add" || opcode == "sub" || opcode == "mul" || opcode == "fma")
    return op.has("f32x2") || (op.has("f32") && op.has_any({"f16", "bf16"}));
  return (needs_later_ptx(op) && op.has("bf16x2")) ||
         std::ranges::any_of(kNewConversions, [&](std::string_view word) { return op.has(word); });
}

Family packed_arithmetic_family() {
  return {
      "packed-arithmetic",
      {{{{"add", "sub", "mul", "fma"}, nullptr, {"f32x2"}}, on_pairs, ptx::kSm100},
       {{{"add", "sub", "fma"}, may_be_mixed, {"f16", "bf16"}}, in_mixed_precision, ptx::kSm100},
       {{{"min", "max"}, may_take_three, {"f32"}}, of_three, ptx::kSm100},
       {{{"cvt"},
         [](const Mnemonic& op) { return !needs_later_ptx(op); },
         {kNewConversions.begin(), kNewConversions.end()}},
        narrow_conversion,
        ptx::kSm100}}};
}

}  // namespace gpusim::hwcheck

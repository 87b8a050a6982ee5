// From a row of the vector ALU's tables, and an instruction's operands and modifiers, to a Plan.
#include <fmt/core.h>

#include <algorithm>

#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/instructions/dpp.h"
#include "sim/isa/amd/instructions/indexed_move.h"
#include "sim/isa/amd/instructions/lane_table.h"

namespace gpusim::amd::alu {
namespace {

using Kind = Operand::Kind;
using Use = Decoder::Use;

Reading reading_of(Type type) {
  if (type.bits == 64) return type.is_real() ? Reading::kF64 : Reading::kBits64;
  return type == kF16 ? Reading::kF16 : type == kBf16 ? Reading::kBf16 : Reading::kBits32;
}

class Planner {
 public:
  Planner(Decoder& in, const Row& row)
      : in_(in), row_(row), plan_{.function = row.function, .table = row.table} {}

  void run() {
    plan_.is_scalar = is(kScalar);
    plan_.flushes_f32 = is(kFlushesF32);
    plan_.keeps_denormals = is(kKeepsDenormals);
    plan_.saturates_infinity = is(kSaturatesInfinity);
    plan_.rectifies = is(kRectifies) && in_.has("clamp");
    plan_.part_count = is(kPacked | kJoins | kSplits) ? 2 : 1;
    if (is(kHasTruthTable)) plan_.table = in_.number("bitop3");
    if (is(kHasSignedness)) plan_.table |= in_.bit_list("neg_lo") % 4 * kSignedA;
    if (plan_.part_count == 1 || is(kJoins)) plan_.dpp = decode_dpp(in_);
    if (is(kPacked | kMixed | kFromPairs | kSelectsByte) || has_narrow_operand())
      op_sel_ = in_.bit_list("op_sel");
    next_ = row_.shape.d.bits != 0 ? 1 : 0;
    plan_flags_out();
    plan_sources();
    if (is(kReadsFlags)) {
      plan_.flags_in = next_ < in_.operand_count()
                           ? in_.read_scalar(next_, in_.mask_dwords())
                           : in_.bind_scalar(kVcc, in_.mask_dwords(), Use::kRead);
    }
    if (row_.shape.d.bits != 0) plan_result();
    emit();
  }

 private:
  bool is(unsigned options) const { return (row_.options & options) != 0; }
  std::array<Type, 3> source_types() const { return {row_.shape.a, row_.shape.b, row_.shape.c}; }
  unsigned source_count() const { return 1 + (row_.shape.b.bits != 0) + (row_.shape.c.bits != 0); }
  bool has_narrow_operand() const {
    const auto is_narrow = [](Type type) { return type.bits == 8 || type.bits == 16; };
    return is_narrow(row_.shape.d) || is_narrow(row_.shape.a) || is_narrow(row_.shape.b);
  }
  bool is_sdwa() const { return in_.is_gfx9() && in_.instruction().mnemonic.ends_with("_sdwa"); }

  Field field_of(Type type) const {
    if (type.bits == 8 && type.is_real() && in_.target() == kGfx942)
      type.kind = Type::kRealWithOneZero;
    return {.type = type, .bits = type.bits};
  }

  /// Moves a field `bits` up its operand.
  Field advanced(Field field, unsigned bits) const {
    field.slot += (field.shift + bits) / 32 * (field.is_row ? in_.width() : 1);
    field.shift = (field.shift + bits) % 32;
    return field;
  }

  void select_sub_dword(std::string_view modifier, Field& field) {
    constexpr std::array<std::string_view, 7> kNames{"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                                     "WORD_0", "WORD_1", "DWORD"};
    const std::string_view name = in_.modifier(modifier).value_or("DWORD");
    const unsigned index = std::find(kNames.begin(), kNames.end(), name) - kNames.begin();
    if (index == kNames.size() || field.type.bits > 32)
      in_.reject(fmt::format("it cannot take {}:{}", modifier, name));
    field.bits = index < 4 ? 8 : index < 6 ? 16 : 32;
    field.shift = index * field.bits % 32;
  }

  /// Where op_sel, byte_sel or `.h` put `bits` within a register.
  unsigned position(const Operand& operand, unsigned index, unsigned bits) {
    if (bits > 16 && operand.half != Operand::Half::kWhole)
      in_.reject("an operand of 32 bits or more has no .l or .h");
    if (bits == 8 && is(kSelectsByte)) return 8 * (op_sel_ >> (index == 0 ? 0 : 2) & 3);
    if (bits == 8 && !in_.is_gfx9() && op_sel_ == 0) return 8 * (in_.number("byte_sel") & 3);
    if (bits == 8 && op_sel_ != 0) Decoder::unsupported(in_.name() + " with op_sel");
    return bits == 16 && (operand.half == Operand::Half::kHigh || has_lane(op_sel_, index)) ? 16
                                                                                            : 0;
  }

  void bind(Field& field, const Operand& operand, unsigned index, unsigned dwords, Use use) {
    if (operand.kind == Kind::kConstant || operand.kind == Kind::kNull) {
      field.slot = in_.scalar_constant(operand.bits(reading_of(field.type)));
      return;
    }
    if (operand.dwords != dwords) {
      in_.reject(fmt::format("operand {}, '{}', must be {} register{}", index + 1,
                             in_.operand_text(index), dwords, dwords == 1 ? "" : "s"));
    }
    field.is_row = operand.kind == Kind::kVector;
    if (field.is_row && plan_.is_scalar) in_.reject("it takes no vector register");
    field.slot = in_.bind(operand, use);
    if (row_.shape.d.bits != 0 || field.bits >= 32) return;
    in_.uses().back().bits = field.bits;
    in_.uses().back().first_bit = field.shift;
  }

  /// The first of its `elements`.
  Field source(unsigned nth, Type type, unsigned elements = 1) {
    const bool is_destination = is(kAccumulates) && nth + 1 == source_count();
    const unsigned index = is_destination ? 0 : next_++;
    const Operand operand = in_.operand(index);
    if (((operand.negates || operand.absolute) && !type.is_real() && !is(kTakesSigns)) ||
        (operand.sign_extends && !is_sdwa())) {
      Decoder::unsupported(
          fmt::format("{} with the operand {}", in_.name(), in_.operand_text(index)));
    }
    Field field = field_of(type);
    field.absolute = operand.absolute;
    field.negates = operand.negates;
    field.sign_extends = operand.sign_extends;
    if (is_sdwa() && !is_destination) {
      select_sub_dword(nth == 0 ? "src0_sel" : "src1_sel", field);
    } else if (!is(kPacked)) {
      field.shift = position(operand, nth, type.bits * elements);
    }
    bind(field, operand, index, (type.bits * elements + 31) / 32, Use::kRead);
    return field;
  }

  void plan_packed_source(unsigned nth, Type type) {
    const Field low = source(nth, type, 2);
    // gfx1250 gives both halves the first word of a scalar.
    const unsigned step = type.bits == 32 && !low.is_row && !in_.is_gfx9() ? 0 : type.bits;
    const std::array selectors{op_sel_, in_.bit_list("op_sel_hi", 7)};
    for (const unsigned part : {0, 1}) {
      Field& field = plan_.parts[part].sources[nth];
      field = advanced(low, has_lane(selectors[part], nth) ? step : 0);
      if (type.is_real())
        field.negates ^= has_lane(in_.bit_list(part == 0 ? "neg_lo" : "neg_hi"), nth);
    }
  }

  void plan_sources() {
    auto& [first, second] = plan_.parts;
    for (unsigned nth = 0; nth < source_count(); ++nth) {
      Type type = source_types()[nth];
      if (is(kMixed) && !has_lane(in_.bit_list("op_sel_hi"), nth)) type = kF32;
      if (is(kPacked)) {
        plan_packed_source(nth, type);
      } else if (is(kSplits) && nth == 0) {
        first.sources[0] = source(0, type, 2);
        if (is_sdwa()) first.sources[0].bits = type.bits;
        second.sources[0] = advanced(first.sources[0], type.bits);
      } else if (is(kFromPairs)) {
        in_.bit_list("op_sel_hi");
        for (const unsigned part : {0, 1})
          plan_.parts[part].sources[0] =
              advanced(source(part, type, 2), has_lane(op_sel_, part) ? 32 : 0);
      } else if (is(kJoins) && nth == 0) {
        first.sources[0] = source(0, type);
        second.sources[0] = source(1, type);
      } else {
        first.sources[nth] = second.sources[nth] = source(nth + (is(kJoins) ? 1 : 0), type);
      }
    }
  }

  void plan_flags_out() {
    const bool compares = row_.shape.d.bits == 0;
    plan_.writes_exec = is(kWritesExec);
    if (compares && plan_.is_scalar) {
      plan_.flags_out = in_.bind_scalar(kScc, 1, Use::kWrite);
    } else if (is(kWritesFlags) || (compares && in_.operand_count() > source_count())) {
      plan_.flags_out = in_.write_scalar(next_++, in_.mask_dwords());
    } else if (compares && (in_.is_gfx9() || !plan_.writes_exec)) {
      plan_.flags_out = in_.bind_scalar(kVcc, in_.mask_dwords(), Use::kWrite);
    }
  }

  /// gfx9 clears the upper half after its older 16-bit instructions, which have no op_sel.
  bool keeps_other_half() const {
    const bool has_op_sel =
        source_count() == 3 || in_.name() == "v_add_i16" || in_.name() == "v_sub_i16";
    return !is(kScalar | kClearsHighHalf) && (!in_.is_gfx9() || has_op_sel || is(kSelectsByte));
  }

  void plan_result() {
    const Operand operand = in_.operand(0);
    if (operand.kind != (plan_.is_scalar ? Kind::kScalar : Kind::kVector) || operand.negates ||
        operand.absolute || operand.sign_extends) {
      in_.reject(fmt::format("operand 1, '{}', must be a plain {} register", in_.operand_text(0),
                             plan_.is_scalar ? "scalar" : "vector"));
    }
    Field field = field_of(row_.shape.d);
    const unsigned bits = field.bits * plan_.part_count;
    if (is_sdwa() && plan_.part_count == 1) {
      select_sub_dword("dst_sel", field);
      const std::string_view rest = in_.modifier("dst_unused").value_or("UNUSED_PRESERVE");
      field.keeps_rest = rest == "UNUSED_PRESERVE";
      field.sign_extends = rest == "UNUSED_SEXT";
      if (!field.keeps_rest && !field.sign_extends && rest != "UNUSED_PAD")
        in_.reject(fmt::format("there is no dst_unused:{}", rest));
    } else {
      const unsigned selector = source_count() + (is(kJoins) ? 1 : 0);
      field.shift = is(kHighHalf) ? 16 : position(operand, selector, bits);
      field.keeps_rest = plan_.part_count == 2 || field.shift != 0 || keeps_other_half();
    }
    const bool keeps_some = plan_.dpp || (field.keeps_rest && field.bits * plan_.part_count < 32);
    bind(field, operand, 0, (bits + 31) / 32,
         is(kMoves) && keeps_some ? Use::kUpdate : Use::kWrite);
    for (RegisterUse& use : in_.uses().last((bits + 31) / 32)) use.writes_partly = keeps_some;
    plan_.parts[0].result = field;
    plan_.parts[1].result = advanced(field, field.bits);
    plan_output_modifiers();
  }

  void plan_output_modifiers() {
    const bool is_real = row_.shape.d.is_real() && row_.shape.d.bits > 8;
    plan_.clamps = ((is_real || is(kMayClamp | kSaturates)) && in_.has("clamp")) || is(kSaturates);
    if (!is_real) return;
    plan_.scale = double(in_.number("mul", 1)) / double(in_.number("div", 1));
    if (plan_.scale != 0.5 && plan_.scale != 1 && plan_.scale != 2 && plan_.scale != 4)
      in_.reject("the output modifiers are mul:2, mul:4 and div:2");
  }

  void emit() {
    Traits& traits = in_.traits();
    traits.effect = row_.shape.d.bits == 0 ? Effect::kCompares
                    : is(kMoves)           ? Effect::kMovesBits
                                           : Effect::kComputes;
    traits.tests_equality = is(kTestsEquality);
    traits.crosses_lanes = plan_.dpp.has_value();
    if (!plan_.is_scalar) traits.guard = kExec;
    if (plan_.writes_exec) in_.bind_scalar(kExec, in_.mask_dwords(), Use::kWrite);
    const Handler handler = choose_handler(plan_);
    // With no lane active, flags are still cleared.
    if (plan_.is_scalar || plan_.flags_out) return in_.emit(handler, in_.keep(plan_));
    in_.emit_masked(handler, in_.keep(plan_));
  }

  Decoder& in_;
  const Row& row_;
  Plan plan_;
  unsigned next_ = 0;  // The operand.
  unsigned op_sel_ = 0;
};

}  // namespace

void decode_row(Decoder& in, const Row& row) {
  if (!decode_indexed_move(in)) Planner(in, row).run();
}

}  // namespace gpusim::amd::alu

// tcgen05.mma and tcgen05.mma.ws. A kernel fixes where the operands come from, and each case draws
// the descriptors and addresses.
#include "hwcheck/families/families.h"
#include "hwcheck/families/matrices.h"
#include "hwcheck/families/tcgen05/described.h"
#include "hwcheck/families/tcgen05/issuer.h"
#include "hwcheck/families/tcgen05/product_forms.h"
#include "ref/tcgen05/product.h"

namespace gpusim::hwcheck::tcgen05 {
namespace {

using ref::tcgen05::ProductForm;
using ref::tcgen05::ProductOperands;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

/// Where the operands other than D lie in their part of the allocation.
enum Column : unsigned { kA = 0, kMetadata = 8, kScalesOfA = 12, kScalesOfB = 20 };

/// Every pattern of the 4- and 6-bit floats is an ordinary number, so any bytes will do.
NumberType number_type(std::string_view type) {
  return NumberType(type == "e2m1" || type == "e2m3" || type == "e3m2" ? "u8" : type);
}

/// The character that draw_matrices() gave a matrix.
Filling filling_like(Case& drawn, const std::string& matrix, U32 kept_bits = ~0U) {
  const ref::Place words{drawn[matrix + "_shape"]};
  return {static_cast<U32>(words.get(ref::kB32, 0)) & kept_bits, 1,
          static_cast<U32>(words.get(ref::kB32, 1)) & kept_bits};
}

Filling draw_metadata(Dice& dice, const ProductForm& form) {
  constexpr U32 kNibbles = 0x11111111;
  // These give 4 or E; 4, 6, C or E; and 8, 9, C or D.
  Filling filling{2 * kNibbles, 5, 4 * kNibbles};
  if (form.kind != "tf32") {
    filling = dice.pick({Filling{10 * kNibbles, 1, 4 * kNibbles}, {5 * kNibbles, 1, 8 * kNibbles}});
  }
  if (form.is_weight_stationary) filling.lanes = form.m - 1;
  return filling;
}

/// Usually near 1. The manual wants a copy in each quarter that has the same lines.
Filling draw_scales(Dice& dice, const ProductForm& form, U32 lanes) {
  constexpr U32 kBytes = 0x01010101;
  const bool is_power = form.scale_type == "ue8m0";
  const U32 all = is_power ? 0xFF : 0x7F;
  const U32 mask = all & dice.pick({is_power ? 3U : 0xFU, 0x1FU, 0U, all});
  const U32 centre = dice.one_in(4) ? dice.between(0, all) : all / 2;
  return {mask * kBytes, 1, (centre & ~mask) * kBytes, lanes};
}

U64 draw_zero_columns(Dice& dice, U32 instruction) {
  const U64 zeros = dice.between(0, dice.pick({3, 255}));
  const U64 used = dice.between(0, dice.pick({20, 255}));
  const U32 most_shift = instruction >> 30;
  U64 bits = zeros << 40 | used << 48 | U64{!dice.one_in(4)} << 39;
  if (most_shift != 0) bits |= static_cast<U64>(dice.between(0, 4 << most_shift)) << 56;
  for (unsigned part = 0; part < 4; ++part) {
    const U64 starts_with_zeros = dice.below(2);
    bits |= starts_with_zeros << (32 + part);
    bits |= dice.below(1 + (starts_with_zeros != 0 ? zeros : used)) << 8 * part;
  }
  return bits;
}

class Product {
 public:
  Product(Dice& dice, const Mnemonic& op)
      : op_(op),
        allocation_(dice, op, dice.pick({64, 64, 64, 64, 64, 128, 128, 256, 512})),
        a_{"a", dice.pick({8192U, 8192U, 20480U})},
        b_{"b", allocation_.columns() > 64 ? dice.pick({8192U, 40960U}) : 8192U},
        a_is_in_tensor_memory_(op.has("ashift") || dice.one_in(3)),
        masks_(!op.has("block_scale") && dice.one_in(2)),
        scales_input_(!op.has("ws") && op.has_any({"kind::f16", "kind::tf32"}) && dice.one_in(3)),
        input_shift_(scales_input_ ? dice.between(0, 15) : 0),
        accumulates_(dice.pick<std::optional<bool>>({std::nullopt, true, true, false})),
        fills_collector_first_(op.text().find("use") != std::string::npos) {}

  Probe make(Dice& dice) const {
    Probe probe = allocation_.start(dice);
    for (const Described& matrix : {a_, b_})
      matrix_in_shared_memory(probe, matrix.name, matrix.bytes);
    probe.per_case({"c_shape", DType::kU32, 3});
    probe.per_case({"c_odd_thread"});
    const std::string operands = ' ' + declare_operands(probe);
    std::vector<std::string> instructions{op_.text() + operands};
    if (fills_collector_first_) instructions.insert(instructions.begin(), filling() + operands);
    const Issuer issuer(probe, dice, allocation_, instructions);
    allocation_.finish(probe, dice);
    probe.draw = [*this, issuer](Dice& dice, Case& drawn) { draw(dice, drawn, issuer); };
    return probe;
  }

 private:
  /// The instruction that puts into a collector what `op_` takes from there.
  std::string filling() const {
    std::string text;
    for (const std::string& word : op_.words()) {
      if (word == "ashift") continue;
      text += text.empty() ? "" : ".";
      text += word.starts_with("collector") ? word.substr(0, word.rfind(':')) + ":fill" : word;
    }
    return text;
  }

  std::string declare_operands(Probe& probe) const {
    const auto address = [&](const std::string& name) {
      return Allocation::address(probe, probe.per_case({name + "_at"})[0]);
    };
    std::string text = address("d");
    text += ", " + (a_is_in_tensor_memory_ ? address("a") : a_.descriptor(probe));
    text += ", " + b_.descriptor(probe);
    if (op_.has("sp")) text += ", " + address("metadata");
    text += ", " + probe.per_case({"instruction"})[0];
    if (op_.has("block_scale")) {
      for (const char* name : {"a_scales", "b_scales"}) text += ", " + address(name);
    } else if (masks_ && !op_.has("ws")) {
      text += ", " + probe.per_case({"disabled", DType::kU32, 4 * allocation_.group()}).braced();
    }
    text += ", " + (accumulates_ ? std::to_string(*accumulates_ ? 1 : 0)
                                 : probe.per_case({"accumulates", DType::kU8})[0]);
    if (masks_ && op_.has("ws")) text += ", " + probe.per_case({"zero_columns", DType::kU64})[0];
    return scales_input_ ? fmt::format("{}, {}", text, input_shift_) : text;
  }

  /// B's scales reach further if n is over 128.
  unsigned operand_columns() const { return allocation_.columns() < 256 ? 32 : 48; }

  /// Puts D before or after the other operands, and gives each its numbers.
  ProductOperands lay_out(Dice& dice, Case& drawn, const ProductForm& form) const {
    const unsigned room = allocation_.columns() - operand_columns();
    const bool d_is_first = dice.one_in(2);
    const unsigned others = d_is_first ? room : 0;
    const unsigned d =
        (d_is_first ? 0 : operand_columns()) + 8 * dice.below((room - form.columns()) / 8 + 1);
    const U32 lane = form.uses_half_the_lanes() ? dice.pick({0, 16}) << 16 : 0;
    const auto place = [&](const std::string& name, U32 address, unsigned columns,
                           const Filling& filling) {
      drawn.set(name + "_at", {address});
      Allocation::fill(drawn, address & 0xFFFF, columns, filling);
      return address;
    };
    ProductOperands operands{.d = place("d", lane | d, form.columns(), filling_like(drawn, "c"))};
    if (a_is_in_tensor_memory_) {
      const ref::tcgen05::Packing packing = form.a.packing;
      const U32 kept = packing.bits == packing.slot_bits ? ~0U
                       : packing.bits == 4               ? 0x3C3C3C3C
                                                         : 0x3F3F3F3F;
      operands.a = place("a", lane | (others + kA), 8, filling_like(drawn, "a", kept));
    }
    if (form.is_sparse)
      operands.metadata =
          place("metadata", lane | (others + kMetadata), 2, draw_metadata(dice, form));
    if (!form.is_scaled()) return operands;
    operands.a_scales = place("a_scales", others + kScalesOfA, 8, draw_scales(dice, form, 31));
    operands.b_scales = place("b_scales", others + kScalesOfB, operand_columns() - kScalesOfB,
                              draw_scales(dice, form, form.rows() == 64 ? 64 + 31 : 31));
    return operands;
  }

  void draw_options(Dice& dice, Case& drawn, U32 instruction, ProductOperands& operands) const {
    operands.input_shift = input_shift_;
    operands.accumulates = accumulates_ ? *accumulates_ : !dice.one_in(3);
    if (!accumulates_) drawn["accumulates"][0] = operands.accumulates ? 1 : 0;
    if (!masks_) return;
    if (op_.has("ws")) {
      operands.zero_columns = draw_zero_columns(dice, instruction);
      ref::Place{drawn["zero_columns"]}.set(ref::kB64, 0, operands.zero_columns);
      return;
    }
    for (unsigned i = 0; i < 4 * allocation_.group(); ++i) {
      operands.disabled_lanes[i] = dice.one_in(2) ? dice.bits() : dice.pick({0U, ~0U});
      ref::Place{drawn["disabled"]}.set(ref::kB32, i, operands.disabled_lanes[i]);
    }
  }

  void draw(Dice& dice, Case& drawn, const Issuer& issuer) const {
    const U32 instruction = draw_instruction_descriptor(dice, op_, a_is_in_tensor_memory_,
                                                        allocation_.columns() - operand_columns());
    drawn.set("instruction", {instruction});
    const ProductForm form(modifiers_in(op_), instruction);
    const NumberType sum(form.d_type);
    draw_matrices(dice, drawn, {sum, number_type(form.a.type), number_type(form.b.type), sum},
                  kThreads);
    allocation_.draw(drawn);
    issuer.draw(dice, drawn);
    ProductOperands operands = lay_out(dice, drawn, form);
    draw_options(dice, drawn, instruction, operands);
    if (!a_is_in_tensor_memory_) {
      operands.a_descriptor =
          a_.draw(dice, drawn, {form.a.packing, form.rows(), form.stored_k(), form.a.is_mn_major});
    }
    const unsigned lines = form.n / form.blocks + (operands.zero_columns >> 56);
    operands.b_descriptor =
        b_.draw(dice, drawn, {form.b.packing, lines, form.k, form.b.is_mn_major});
    drawn.model = allocation_.model([=, *this](State& state, Memories& memories) {
      model(form, operands, state, memories);
      issuer.model(state);
    });
  }

  void model(const ProductForm& form, ProductOperands operands, State& state,
             Memories& memories) const {
    for (const Described& matrix : {a_, b_}) shape_shared_matrix(state, matrix.name, kThreads);
    std::vector<ref::tcgen05::Block> group;
    for (unsigned block = 0; block < form.blocks; ++block)
      group.push_back({memories[block], a_.in_block(state, block), b_.in_block(state, block)});
    if (fills_collector_first_) multiply(form, operands, group);
    operands.shifts_a = op_.has("ashift");
    multiply(form, operands, group);
  }

  Mnemonic op_;
  Allocation allocation_;
  Described a_;
  Described b_;
  bool a_is_in_tensor_memory_;
  bool masks_;  ///< Lanes of D, or with .ws columns of B.
  bool scales_input_;
  unsigned input_shift_;
  std::optional<bool> accumulates_;  ///< Nothing if each case draws it.
  bool fills_collector_first_;
};

}  // namespace
}  // namespace gpusim::hwcheck::tcgen05

namespace gpusim::hwcheck {

Family tcgen05_product_family() {
  const auto make = [](Dice& dice, const Mnemonic& op) {
    return tcgen05::Product(dice, op).make(dice);
  };
  return {"tmem-mma", {{{{"tcgen05.mma", "tcgen05.mma.ws"}}, make}}, 128};
}

}  // namespace gpusim::hwcheck

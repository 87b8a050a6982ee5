// tcgen05.mma: its forms and operands. product.h has its effect.
#include <fmt/core.h>

#include "sim/core/machine/cluster.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/tcgen05/product.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx {
namespace {

/// Op::slots has the operands in the order in which they are written.
struct ProductOperands {
  std::array<std::int32_t, 5> offsets{};  ///< Of those that are addresses in tensor memory.
  ProductForm form;
  std::uint8_t disabled_words = 0;
  std::uint8_t addend_shift = 0;
  bool negated_predicate = false;
  bool has_zero_columns = false;
  bool shifts_a = false;
};

IssuedProduct operands_of(const Warp& warp, const Op& op, unsigned lane) {
  const auto& given = op.detail<ProductOperands>();
  unsigned slot = 0;
  unsigned addresses = 0;
  const auto word = [&] { return operand<std::uint32_t>(warp, op, slot++, lane); };
  const auto descriptor = [&] { return operand<std::uint64_t>(warp, op, slot++, lane); };
  const auto address = [&] { return decode_tensor_address(word() + given.offsets[addresses++]); };

  IssuedProduct issued{.form = given.form, .d = address(), .addend_shift = given.addend_shift};
  if (given.form.a_in_tensor_memory) {
    issued.a = address();
  } else {
    issued.a_descriptor = descriptor();
  }
  issued.b_descriptor = descriptor();
  if (given.form.sparse) issued.metadata = address();
  issued.descriptor = word();
  if (has_block_scales(given.form.kind)) {
    issued.a_scales = address();
    issued.b_scales = address();
  }
  std::generate_n(issued.disabled.begin(), given.disabled_words, word);
  issued.accumulates = has_lane(warp.predicate(op.slots[slot++]), lane) != given.negated_predicate;
  if (given.has_zero_columns) issued.zero_columns = descriptor();
  return issued;
}

void issue_products(Warp& warp, const Op& op, LaneMask lanes) {
  warp.cluster().note_activity();
  for (const unsigned lane : EachLane(lanes)) {
    const IssuedProduct issued = operands_of(warp, op, lane);
    run_product(warp, op, lane, issued);
    if (!op.detail<ProductOperands>().shifts_a) continue;
    const unsigned m = decode_instruction_descriptor(issued.form.kind, issued.descriptor).m;
    if (m < kTensorLanes) {
      refuse_descriptor(warp, op, lane, "the instruction descriptor", issued.descriptor,
                        {"M", m, "128 or 256 with .ashift"});
    }
    warn_unverified(warp, op, lane_bit(lane),
                    "that .ashift shifts A after the product is inferred");
    shift_rows(warp, op, lane, issued.a.column);
  }
}

ProductForm product_form_of(Decoder& in) {
  const ProductForm form{
      .kind = in.choose<ProductKind>({{"kind::tf32", ProductKind::kTf32},
                                      {"kind::f8f6f4", ProductKind::kF8f6f4},
                                      {"kind::i8", ProductKind::kI8},
                                      {"kind::mxf8f6f4", ProductKind::kMxf8f6f4},
                                      {"kind::mxf4", ProductKind::kMxf4},
                                      {"kind::mxf4nvf4", ProductKind::kMxf4nvf4}}),
      .pair = decode_cta_group(in),
      .weight_stationary = in.has("ws"),
      .sparse = in.has("sp"),
      .a_in_tensor_memory = in.operand(1).kind == Operand::Kind::kAddress,
      .blocks_of_16 = in.has("block16") || in.has("scale_vec::4X")};
  if (in.has("ashift") && !form.a_in_tensor_memory) in.reject(".ashift needs A in tensor memory");
  return form;
}

void decode_last_operand(Decoder& in, unsigned position, ProductOperands& given) {
  const ProductKind kind = given.form.kind;
  if (given.form.weight_stationary) {
    given.has_zero_columns = true;
    in.read(position, Type::kB64);
  } else if (kind == ProductKind::kF16 || kind == ProductKind::kTf32) {
    const std::int64_t shift = in.immediate(position);
    if (shift < 0 || shift > 15)
      in.reject(fmt::format("scale-input-d must be 0 to 15, not {}", shift));
    if (in.target().sm != 100 && in.target().sm != 103) in.reject("scale-input-d needs sm_100f");
    given.addend_shift = shift;
  }
}

// [d], a | [a], b {, [metadata]}, descriptor {, [scales], [scales] | , {disabled}}, accumulate {,
// more}
void decode_product(Decoder& in) {
  ProductOperands given{.form = product_form_of(in), .shifts_a = in.has("ashift")};
  unsigned position = 0;
  unsigned addresses = 0;
  const auto address = [&] { given.offsets[addresses++] = TensorAddress(in, position++).offset; };
  const auto descriptor = [&] {
    in.read(position++, Type::kB64);
    in.mark_as_address();
  };
  address();
  given.form.a_in_tensor_memory ? address() : descriptor();
  descriptor();
  if (given.form.sparse) address();
  in.read(position++, Type::kB32);
  if (has_block_scales(given.form.kind)) {
    address();
    address();
  } else if (!given.form.weight_stationary && in.is_vector(position)) {
    given.disabled_words = kTensorQuarters * (given.form.pair ? 2 : 1);
    in.read_vector(position++, given.disabled_words, Type::kB32);
  }
  if (in.is_immediate(position)) {
    in.read_constant(in.immediate(position) != 0 ? 1 : 0, Type::kPred);
  } else {
    given.negated_predicate = in.read_negatable(position) != 0;
  }
  if (++position < in.operand_count()) decode_last_operand(in, position, given);
  in.emit(issue_products, given);
}

std::string collector_hints(std::initializer_list<std::string_view> buffers,
                            std::initializer_list<std::string_view> uses) {
  std::string hints;
  for (const std::string_view buffer : buffers) {
    for (const std::string_view use : uses)
      hints += fmt::format("{}collector::{}::{}", hints.empty() ? "" : "|", buffer, use);
  }
  return " {" + hints + "}";
}

}  // namespace

Forms tcgen05_mma_forms() {
  const std::string kinds = " kind::f16|kind::tf32|kind::f8f6f4|kind::i8@100a+101a+110a";
  const std::string of_a = collector_hints({"a"}, {"fill", "use", "lastuse", "discard"});
  const std::string of_b =
      collector_hints({"b0", "b1", "b2", "b3"}, {"fill", "use", "lastuse", "discard"});
  const std::string on_chips = "@100a+101a+103a+110a";
  const auto vectors = [&](int count) { return fmt::format("scale_vec::{}X{}", count, on_chips); };
  const std::string any = "tcgen05.mma {sp}" + kCtaGroup;
  const std::string four_bit = "tcgen05.mma {sp" + on_chips + "}" + kCtaGroup;
  const std::vector<std::string> patterns{
      any + kinds + of_a,
      any + kinds + " ashift" + collector_hints({"a"}, {"lastuse", "discard"}),
      any + " kind::mxf8f6f4 block_scale {block32|" + vectors(1) + "}" + of_a,
      four_bit + " kind::mxf4 block_scale {block32|" + vectors(2) + "}" + of_a,
      four_bit + " kind::mxf4nvf4 block_scale block16|block32|" + vectors(2) + "|" + vectors(4) +
          of_a,
      "tcgen05.mma.ws {sp} cta_group::1" + kinds + of_b,
  };
  Forms forms;
  for (const std::string& pattern : patterns) {
    forms.push_back({pattern,
                     kWithTensorMemory,
                     decode_product,
                     {.effect = Effect::kActs, .tensor = TensorAction::kProduct}});
  }
  return forms;
}

}  // namespace gpusim::ptx

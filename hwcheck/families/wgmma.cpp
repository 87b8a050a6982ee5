// wgmma, with descriptors that each case draws.
#include "gpusim/layout/matrix_descriptor.h"
#include "hwcheck/families/matrices.h"
#include "hwcheck/families/mma.h"

namespace gpusim::hwcheck {
namespace {

constexpr unsigned kThreads = 128;

/// A multiplicand in shared memory.
struct Described {
  std::string name;
  unsigned tiles = 0;  ///< Along m or n.
  Contiguity contiguity = Contiguity::kKContig;

  /// Enough for the widest swizzle's usual layout, and to move it about.
  unsigned bytes() const { return (tiles + 2) * 1024; }

  /// Returns a register with the descriptor. The drawn one's start counts from the array's.
  std::string declare(Probe& probe) const {
    matrix_in_shared_memory(probe, name, bytes());
    std::string descriptor = probe.per_case({name + "_descriptor", DType::kU64})[0];
    probe.emit("mov.u32 %start, {}; bfe.u32 %start, %start, 4, 14;", name);
    probe.emit("mad.wide.u32 {0}, %start, 1, {0};", descriptor);
    return descriptor;
  }

  /// Tiles may overlap, and need not start where a swizzle's pattern does.
  std::uint64_t any_descriptor(Dice& dice) const {
    const unsigned unit = dice.pick({1024, 128, 16});
    const auto offset = [&](unsigned limit) { return dice.below(limit / unit + 1) * unit / 16; };
    std::uint64_t bits = offset(2048);
    for (const unsigned at : {16, 32}) bits |= offset(dice.pick({1024U, bytes() / 2})) << at;
    if (dice.one_in(3)) bits |= dice.below(8) << 49;
    return bits | dice.below(4) << 62;
  }

  bool fits(std::uint64_t descriptor) const {
    // An earlier tile may lie a little further on, and a swizzle moves a line within 128 bytes.
    constexpr unsigned kMargin = 512;
    return tile_line_address(decode_matrix_descriptor(descriptor), contiguity, tiles - 1, 1,
                             kTileLines - 1) +
               kMargin <=
           bytes();
  }

  void draw(Dice& dice, Case& drawn) const {
    const std::uint64_t descriptor = dice.until([&] { return any_descriptor(dice); },
                                                [&](std::uint64_t bits) { return fits(bits); });
    ref::Place{drawn[name + "_descriptor"]}.set(ref::kB64, 0, descriptor);
  }
};

/// The operands after the descriptors. `described` has A, unless that is in registers, and B.
std::string options(Probe& probe, Dice& dice, const NumberType& multiplicand,
                    std::vector<Described>& described) {
  std::string text = dice.pick({"1", "1", "0", ""});
  if (text.empty()) {
    text = probe.per_case({"scale_d", DType::kU8, 1, Input::kNoise, Output::kIgnored, {{0, 3}}})[0];
  }
  if (!multiplicand.format) return text;
  for (unsigned i = 0; i < 2; ++i) text += dice.pick({", 1", ", -1"});
  if (multiplicand.bits() != 16) return text;
  for (Described& matrix : described) {
    matrix.contiguity = dice.pick({Contiguity::kKContig, Contiguity::kMnContig});
    text += matrix.contiguity == Contiguity::kKContig ? ", 0" : ", 1";
  }
  return text;
}

/// One product or two in a row, and then empty groups that the wait may leave pending.
void issue_and_wait(Probe& probe, Dice& dice, const std::string& product) {
  probe.emit("fence.proxy.async; bar.sync 0;\nwgmma.fence.sync.aligned;");
  for (unsigned i = dice.pick({1, 1, 2}); i > 0; --i) probe.emit("{};", product);
  const unsigned pending = dice.pick({0, 0, 1, 2});
  for (unsigned i = 0; i <= pending; ++i) probe.emit("wgmma.commit_group.sync.aligned;");
  probe.emit("wgmma.wait_group.sync.aligned {};", pending);
}

}  // namespace

Probe warpgroup_product(Dice& dice, const Mnemonic& op) {
  const Mnemonic product = op.has("mma_async") ? op : spell(dice, {{"wgmma.mma_async"}});
  const ProductTypes types = ProductTypes::of(product);
  const MmaShape shape = shape_in(product);
  Probe probe(kThreads);
  const auto fragment = [&](const std::string& name, MmaOperand operand, const NumberType& type,
                            Output output) {
    return matrix_in_registers(probe, name, type, fragment_registers(product, operand, type),
                               output)
        .braced();
  };
  std::string operands = fragment("c", MmaOperand::kAccumulator, types.c, Output::kExact);
  std::vector<Described> described;
  if (dice.one_in(2)) {
    described.push_back({"a", shape.m / kTileLines});
  } else {
    operands += ", " + fragment("a", MmaOperand::kA, types.a, Output::kIgnored);
  }
  described.push_back({"b", shape.n / kTileLines});
  for (const Described& matrix : described) operands += ", " + matrix.declare(probe);
  operands += ", " + options(probe, dice, types.a, described);
  issue_and_wait(probe, dice, product.text() + " " + operands);

  probe.capacity = 16384 / (shape.m + shape.n);
  probe.draw = [=](Dice& dice, Case& drawn) {
    for (const Described& matrix : described) matrix.draw(dice, drawn);
    draw_matrices(dice, drawn, types, kThreads);
  };
  return probe;
}

}  // namespace gpusim::hwcheck

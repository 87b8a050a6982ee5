// The tensor cores. Here are mma and wmma.mma, on fragments that come from no load.
#include "hwcheck/families/mma.h"

#include "hwcheck/families/families.h"
#include "hwcheck/families/matrices.h"

namespace gpusim::hwcheck {
namespace {

Probe warp_product(Dice& dice, const Mnemonic& op) {
  if (has_blackwell_model(op, dice.target())) return blackwell_product(dice, op);
  using enum MmaOperand;
  const ProductTypes types = ProductTypes::of(op);
  Probe probe;
  const auto input = [&](const std::string& name, MmaOperand operand, const NumberType& type) {
    return matrix_in_registers(probe, name, type, fragment_registers(op, operand, type)).braced();
  };
  const std::string a = input("a", kA, types.a);
  const std::string b = input("b", kB, types.b);
  const std::string c = input("c", kAccumulator, types.c);
  const Registers d = probe.per_thread({"d", unsigned_dtype(register_bits(types.d)),
                                        fragment_registers(op, kAccumulator, types.d),
                                        Input::kZeros, Output::kExact});
  probe.emit("{} {}, {}, {}, {};", op.text(), d.braced(), a, b, c);
  probe.capacity = 1024;
  probe.draw = [=](Dice& dice, Case& drawn) { draw_matrices(dice, drawn, types, ref::kWarpSize); };
  return probe;
}

bool multiplies(const Mnemonic& op) { return !op.has("xor"); }

}  // namespace

Family mma_family() {
  return {"mma",
          {{{{"mma", "wmma.mma"}}, warp_product},
           {{{"wgmma.mma_async", "wgmma.fence", "wgmma.commit_group", "wgmma.wait_group"}},
            warpgroup_product},
           {{{"wmma.load", "wmma.store"}}, wmma_transfer},
           {{{"wmma.mma"}, multiplies}, wmma_through_memory}},
          256};
}

}  // namespace gpusim::hwcheck

// ldmatrix, stmatrix and movmatrix.
#include "hwcheck/families/families.h"
#include "hwcheck/families/window.h"
#include "hwcheck/fuzz/edges.h"
#include "ref/matrix.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;

void move_matrices(const Mnemonic& op, const std::vector<unsigned>& rows, State& state) {
  const unsigned matrices = op.digit("x#");
  ref::Memory& shared = state["memory"];
  ref::WarpRegisters lanes = state.lanes("r");
  if (op.has("b16")) {
    (op.has("ldmatrix") ? ref::ldmatrix : ref::stmatrix)(matrices, op.has("trans"), shared, rows,
                                                         lanes);
  } else if (op.has("stmatrix")) {
    ref::stmatrix_bytes(matrices, shared, rows, lanes);
  } else {
    const unsigned bits = op.has("b4x16_p64") ? 4 : op.has("b6x16_p32") ? 6 : 8;
    ref::ldmatrix_bytes(matrices, op.has("m16n16") ? 16 : 8, bits, shared, rows, lanes);
  }
  state.set_lanes("r", lanes);
}

Probe load_or_store(Dice& dice, const Mnemonic& op) {
  constexpr unsigned kRows = 64;
  constexpr unsigned kRowBytes = 16;
  const bool loads = op.has("ldmatrix");
  const unsigned registers = op.digit("x#") * (op.has("m16n16") ? 2 : 1);
  Probe probe;
  const Window tile(
      probe, dice, ref::Space::kShared,
      {.count = kRows * kRowBytes, .input = kNoise, .output = loads ? kIgnored : kExact});
  const Registers fragment = probe.per_thread(
      {"r", DType::kU32, registers, loads ? kZeros : kNoise, loads ? kExact : kIgnored});
  const std::string address = tile.address_for(probe, dice, op);
  if (loads) {
    probe.emit("{} {}, [{}];", op.text(), fragment.braced(), address);
  } else {
    probe.emit("{} [{}], {};", op.text(), address, fragment.braced());
  }
  probe.draw = [=](Dice& dice, Case& drawn) {
    const unsigned sharers = loads ? dice.pick({1U, 1U, 3U}) : 1;
    std::vector<unsigned> rows = slot_offsets(dice, ref::kWarpSize, kRows, kRowBytes, sharers);
    // The addresses of the other lanes are ignored.
    if (dice.one_in(2)) std::fill(rows.begin() + 8 * registers, rows.end(), 0xFFF1);
    tile.aim(dice, drawn, rows);
    drawn.model = [=](State& state) { move_matrices(op, rows, state); };
  };
  return probe;
}

Probe transpose(Dice& /*dice*/, const Mnemonic& op) {
  Probe probe;
  probe.emit("{0} {1}, {1};", op.text(),
             probe.per_thread({"r", DType::kU32, 1, kNoise, kExact})[0]);
  probe.draw = [](Dice&, Case& drawn) {
    drawn.model = [](State& state) {
      ref::WarpRegisters lanes = state.lanes("r");
      ref::movmatrix(lanes);
      state.set_lanes("r", lanes);
    };
  };
  return probe;
}

}  // namespace

Family ldmatrix_family() {
  return {"ldmatrix", {{{{"ldmatrix", "stmatrix"}}, load_or_store}, {{{"movmatrix"}}, transpose}}};
}

}  // namespace gpusim::hwcheck

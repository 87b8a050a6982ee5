// What every product in a warp's registers has: its four operands, and the meeting of its lanes.
#pragma once

#include <array>

#include "sim/core/machine/meeting.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/instructions/matrix/modifiers.h"
#include "sim/isa/ptx/instructions/matrix/rows.h"

namespace gpusim::ptx {

struct ProductOperands {
  Registers d, a, b, c;

  /// Calls `multiply(a, b, accumulator)` on copies, so that the operands may share registers.
  template <class Body>
  void update(Warp& warp, const Op& op, Body multiply) const {
    std::array<Row, 16> a_rows;  // As many as m16n8k16 on f64 needs.
    std::array<Row, 8> b_rows;
    std::array<Row, 8> accumulator;
    a.read(warp, op, a_rows.data());
    b.read(warp, op, b_rows.data());
    c.read(warp, op, accumulator.data());
    multiply(a_rows.data(), b_rows.data(), accumulator.data());
    d.write(warp, op, accumulator.data());
  }
};

inline bool meet_for_product(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return false;
  for (Observer* observer : warp.observers()) {
    Meeting meeting;
    meeting.lanes = lanes;
    meeting.parties.push_back({&op, lanes});
    observer->exchanging(warp, meeting);
  }
  return true;
}

struct ProductTypes {
  Type d, a, b, c;
};

/// `fragment(operand, type)` says which registers an operand takes.
template <class FragmentOf>
ProductOperands bind_operands(Decoder& in, ProductTypes types, FragmentOf fragment) {
  const auto bind = [&](unsigned position, MmaOperand operand, Type type) {
    const Fragment held = fragment(operand, type);
    const unsigned first = position == 0
                               ? in.write_vector(position, held.registers, held.register_type)
                               : in.read_vector(position, held.registers, held.register_type);
    return Registers(first, held.distinct_registers, bit_width(held.register_type));
  };
  return {bind(0, MmaOperand::kAccumulator, types.d), bind(1, MmaOperand::kA, types.a),
          bind(2, MmaOperand::kB, types.b), bind(3, MmaOperand::kAccumulator, types.c)};
}

}  // namespace gpusim::ptx

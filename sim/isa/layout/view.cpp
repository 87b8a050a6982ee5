#include "sim/isa/layout/view.h"

#include "sim/core/base/bytes.h"

namespace gpusim::layout {

void View::fill_lanes(unsigned lanes, unsigned per_lane,
                      const std::function<BlockIndex(unsigned lane, unsigned index)>& element) {
  per_holder = per_lane;
  for (unsigned i = 0; i < lanes * per_lane; ++i) {
    cells.emplace_back(element(i / per_lane, i % per_lane));
  }
}

void View::start_memory(unsigned line_bytes, unsigned run_bytes) {
  kind = Kind::kMemory;
  per_holder = line_bytes * 8 / bits;
  run = run_bytes * 8 / bits;
}

void View::place(std::uint32_t address, MatrixIndex element) {
  const std::size_t index = address * 8 / bits;
  if (index >= cells.size()) cells.resize(round_up(index + 1, per_holder));
  cells[index] = {0, element};
}

Evidence recorded_on_hopper(const std::string& scope) {
  return {"hardware", "equals a recording from an NVIDIA H200" + scope};
}

View addressed_view(unsigned lanes, unsigned addresses, unsigned per_lane, unsigned bits,
                    const std::function<LaneSource(unsigned lane, unsigned index)>& source) {
  View view{.kind = View::Kind::kAddressed,
            .name = "registers",
            .rows = {"from_lane", addresses},
            .columns = {"offset", lanes * per_lane / addresses},
            .bits = bits};
  view.fill_lanes(lanes, per_lane, [&](unsigned lane, unsigned index) {
    const LaneSource from = source(lane, index);
    return BlockIndex{0, {from.from_lane, from.offset}};
  });
  return view;
}

View operand_view(MmaShape shape, MmaOperand operand, unsigned bits) {
  const Axis m{"m", shape.m};
  const Axis n{"n", shape.n};
  const Axis k{"k", shape.k};
  if (operand == MmaOperand::kA) return {.name = "A", .rows = m, .columns = k, .bits = bits};
  if (operand == MmaOperand::kB) return {.name = "B", .rows = k, .columns = n, .bits = bits};
  return {.name = "D", .about = "the accumulator", .rows = m, .columns = n, .bits = bits};
}

}  // namespace gpusim::layout

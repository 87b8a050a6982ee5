#include "sim/isa/ptx/instructions/arithmetic/lanewise.h"

#include "sim/core/numeric/half.h"

namespace gpusim::ptx::arithmetic {
namespace {

template <unsigned kRows>
void execute_and_restore(Warp& warp, const Op& op, LaneMask lanes) {
  U32* result = warp.row(op.slots[0]);
  alignas(64) std::array<U32, kRows * kWarpSize> before;
  for (unsigned word = 0; word < before.size(); ++word) before[word] = result[word];
  op.execute(warp, op, kFullWarp);
  for (unsigned row = 0; row < before.size(); row += kWarpSize) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const bool active = (static_cast<U32>(lanes) & kLaneBits[lane]) != 0;
      result[row + lane] = numeric::blend(active, result[row + lane], before[row + lane]);
    }
  }
}

const std::array<Handler, 2> kMaskedByRows{widest<execute_and_restore<1>>(),
                                           widest<execute_and_restore<2>>()};

}  // namespace

// Inlined, it would cost every handler a stack frame.
[[gnu::noinline]] void execute_masked(Warp& warp, const Op& op, LaneMask lanes, unsigned rows) {
  kMaskedByRows[rows - 1](warp, op, lanes);
}

void bind_operands(Decoder& in, std::initializer_list<unsigned> bits) {
  const auto type_of = [&](unsigned position) {
    const unsigned width = bits.begin()[position];
    return width == bits.begin()[1] ? in.type() : bits_type(width);
  };
  in.write(0, type_of(0));
  for (unsigned position = 1; position < bits.size(); ++position) {
    in.read(position, type_of(position));
  }
}

}  // namespace gpusim::ptx::arithmetic

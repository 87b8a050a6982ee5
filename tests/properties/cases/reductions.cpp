#include "tests/properties/cases/reductions.h"

#include <fmt/core.h>

#include <array>
#include <vector>

namespace gpusim::cases {

using namespace ref;

Reduction random_reduction(Dice& dice, Repertoire repertoire) {
  using enum Op;
  std::vector<Reduction> forms{{kAdd, kU32}, {kAdd, kS32}, {kAdd, kU64}, {kMin, kU32},
                               {kMin, kS32}, {kMax, kU32}, {kMax, kS32}, {kInc, kU32},
                               {kDec, kU32}, {kAnd, kB32}, {kOr, kB32},  {kXor, kB32}};
  if (repertoire >= Repertoire::kRed) {
    forms.insert(forms.end(), {{kMin, kU64},
                               {kMin, kS64},
                               {kMax, kU64},
                               {kMax, kS64},
                               {kAnd, kB64},
                               {kOr, kB64},
                               {kXor, kB64}});
    // Floats have the most to get wrong.
    if (dice.one_in(3)) return {kAdd, dice.pick({kF16, kBf16, kF32, kF64})};
  }
  if (repertoire >= Repertoire::kBulk) {
    forms.insert(forms.end(), {{kMin, kF16}, {kMax, kF16}, {kMin, kBf16}, {kMax, kBf16}});
  }
  return dice.pick_from(forms);
}

std::string_view op_name(Op op) {
  constexpr std::array kNames{"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"};
  return kNames.at(static_cast<std::size_t>(op));
}

std::string qualifiers(const Reduction& reduction) {
  const bool noftz = reduction.op == Op::kAdd && reduction.type.bits == 16;
  return fmt::format(".{}{}.{}", op_name(reduction.op), noftz ? ".noftz" : "", reduction.type.name);
}

}  // namespace gpusim::cases

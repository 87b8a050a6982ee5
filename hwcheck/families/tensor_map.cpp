// How tensor maps come to be: the driver's verdict and bytes for any arguments, and edits in a
// kernel.
#include <algorithm>

#include "hwcheck/families/copies.h"
#include "hwcheck/families/families.h"
#include "hwcheck/families/tensor_shapes.h"
#include "hwcheck/fuzz/case.h"

namespace gpusim::hwcheck {
namespace {

/// One of `limits`, or a neighbour.
std::int64_t near(Dice& dice, std::initializer_list<std::int64_t> limits, std::int64_t step = 1) {
  const std::int64_t limit = dice.pick(limits);
  return limit + step * dice.pick({0, 1, -1});
}

std::uint64_t natural_near(Dice& dice, std::initializer_list<std::int64_t> limits,
                           std::int64_t step = 1) {
  return std::max<std::int64_t>(0, near(dice, limits, step));
}

template <class T>
T& any_of(Dice& dice, std::vector<T>& values) {
  return values[dice.below(values.size())];
}

void stress_box(Dice& dice, TensorMapSpec& spec) {
  if (!spec.im2col) {
    any_of(dice, spec.box) = natural_near(dice, {1, 8, 16, 32, 57, 64, 128, 228, 256});
    // Several large sides together reach the limit on the box's size.
    if (dice.one_in(3))
      std::fill(spec.box.begin() + 1, spec.box.end(), natural_near(dice, {8, 16, 32, 256}));
    return;
  }
  const std::int64_t corner = near(dice, {-32768, -128, -16, -2, 2, 15, 127, 32767});
  switch (dice.below(4)) {
    case 0:
      spec.im2col->channels = natural_near(dice, {1, 16, 32, 64, 128, 228, 256});
      break;
    case 1:
      spec.im2col->pixels = natural_near(dice, {1, 114, 228, 456, 912, 1024});
      break;
    default:
      any_of(dice, dice.one_in(2) ? spec.im2col->lower : spec.im2col->upper) = corner;
  }
}

/// Moves one argument to a boundary of the driver's rules, or just past it.
void stress(Dice& dice, TensorMapSpec& spec) {
  const bool is_hopper = dice.target().sm < 100;
  switch (dice.below(10)) {
    case 0:
      any_of(dice, spec.dims) = natural_near(dice, {1, 1 << 16, 1LL << 31, 1LL << 32});
      break;
    case 1:
      if (spec.strides.empty()) break;
      any_of(dice, spec.strides) =
          natural_near(dice, {16, 64, 1LL << 36, 1LL << 40}, dice.pick({16, 8, 32}));
      break;
    case 2:
      any_of(dice, spec.element_strides) = natural_near(dice, {1, 4, 8});
      break;
    case 3:
      spec.address = dice.pick({1, 8, 16, 32, 48, 128});
      break;
    case 4:
      spec.dtype = static_cast<TensorType>(
          dice.below(is_hopper ? ref::kHopperElements : ref::kTensorElements.size()));
      spec.oob_fill = dice.pick({OobFill::kZero, OobFill::kNan});
      break;
    case 5:
      spec.interleave = static_cast<Interleave>(dice.below(3));
      spec.swizzle = static_cast<Swizzle>(dice.below(is_hopper ? 4 : 7));
      break;
    default:
      stress_box(dice, spec);
  }
}

Probe encoding(Dice& /*dice*/, const Mnemonic& /*op*/) {
  Probe probe;
  probe.only_encodes = true;
  probe.global({"tensor", DType::kU8, 256, Input::kZeros});
  probe.tensor_map("tensor");
  probe.draw = [](Dice& dice, Case& drawn) {
    const bool im2col = dice.one_in(3);
    const auto rank = static_cast<unsigned>(dice.between(im2col ? 3 : 1, 5));
    TensorUse use{
        .rank = rank, .im2col = im2col, .room = 1 << 20, .on_blackwell = dice.target().sm >= 100};
    if (im2col && use.on_blackwell) use.wide = static_cast<ref::Wide>(dice.below(3));
    TensorMapSpec spec = to_spec(random_map(dice, use));
    for (unsigned changes = dice.below(4); changes > 0; --changes) stress(dice, spec);
    drawn.map = spec;
  };
  return probe;
}

/// A hand-written trace keeps its maps in global memory.
bool takes_global_map(const Mnemonic& op) { return !op.has_any({"const", "param"}); }

}  // namespace

Family tensor_map_family() {
  return {"tensor-map",
          {{{}, encoding},
           {{{"tensormap.replace", "tensormap.cp_fenceproxy"}}, edited_map_probe},
           {{{"fence.proxy", "prefetch"}, takes_global_map, {"tensormap::generic", "tensormap"}},
            edited_map_probe}}};
}

}  // namespace gpusim::hwcheck

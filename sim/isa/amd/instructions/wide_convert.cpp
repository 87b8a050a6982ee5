// Scaled conversions of 8, 16 or 32 elements in each lane, which are packed from the lowest bit up.
#include <fmt/core.h>

#include <array>
#include <cmath>

#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/lane_table.h"
#include "sim/isa/amd/instructions/ordering.h"

namespace gpusim::amd {
namespace {

struct WideConversion {
  alu::Type to;
  alu::Type from;
  unsigned count;
  bool shares_scales;  ///< They are bytes in the lower 16 lanes, and not each lane's own f32.
  Slot result = 0;
  Slot source = 0;
  Slot scale = 0;
  bool scale_is_row = false;

  unsigned dwords(alu::Type type) const { return count * type.bits / 32; }
  std::uint32_t scale_word(const Warp& warp, unsigned lane) const {
    return warp.row(scale)[scale_is_row ? lane : 0];
  }
};

/// With a spare word, since an element may straddle two.
using PackedElements = std::array<std::uint32_t, 33>;

unsigned scale_exponent(const Warp& warp, const Op& op, const WideConversion& conversion,
                        unsigned lane) {
  const std::uint32_t own = conversion.scale_word(warp, lane);
  if (!conversion.shares_scales) return own >> 23 & 255;
  const unsigned byte = conversion.from.bits == 8 ? 0 : lane / 16;
  const unsigned exponent = conversion.scale_word(warp, lane % 16) >> 8 * byte & 255;
  if (exponent != (own & 255)) {
    warn_unverified(warp, op, lane_bit(lane),
                    "lanes 16 to 31 take their scales from lanes 0 to 15, as MLIR has it; AMD's "
                    "manual says both that and the opposite");
  }
  return exponent;
}

PackedElements convert_elements(const WideConversion& conversion, const PackedElements& source,
                                double scale, numeric::Overflow overflow) {
  const alu::Type to = conversion.to;
  const alu::Type from = conversion.from;
  PackedElements result{};
  for (unsigned i = 0; i < conversion.count; ++i) {
    const unsigned at = i * from.bits;
    const std::uint64_t pair = source[at / 32] | std::uint64_t{source[at / 32 + 1]} << 32;
    const double value = alu::widen(from, pair >> at % 32 & first_lanes(from.bits));
    const std::uint64_t placed =
        alu::narrow(to, to.bits > from.bits ? value * scale : value / scale, overflow)
        << i * to.bits % 32;
    result[i * to.bits / 32] |= placed;
    result[i * to.bits / 32 + 1] |= placed >> 32;
  }
  return result;
}

void convert_wide(Warp& warp, const Op& op, LaneMask lanes) {
  const WideConversion& conversion = *op.detail<const WideConversion*>();
  const bool saturates = mode(warp).saturates_f16() && conversion.to != alu::kF32;
  std::array<unsigned, kMaxLanes> exponents{};
  for (const unsigned lane : EachLane(lanes))
    exponents[lane] = scale_exponent(warp, op, conversion, lane);
  for (const unsigned lane : EachLane(lanes)) {
    PackedElements source{};
    for (unsigned i = 0; i < conversion.dwords(conversion.from); ++i)
      source[i] = row(warp, conversion.source, i)[lane];
    const PackedElements result =
        convert_elements(conversion, source, alu::scale_of(exponents[lane]),
                         saturates ? numeric::Overflow::kSaturate : numeric::Overflow::kIeee);
    for (unsigned i = 0; i < conversion.dwords(conversion.to); ++i)
      row(warp, conversion.result, i)[lane] = result[i];
  }
}

void decode_wide(Decoder& in, WideConversion conversion) {
  if (conversion.shares_scales && in.number("scale_sel") != 0)
    Decoder::unsupported(in.name() + " with a scale_sel other than 0");
  conversion.source = in.read_vector(1, conversion.dwords(conversion.from));
  conversion.scale_is_row = in.operand(2).kind == Operand::Kind::kVector;
  conversion.scale = conversion.scale_is_row ? in.read_vector(2) : in.read_scalar(2);
  conversion.result = in.write_vector(0, conversion.dwords(conversion.to));
  in.emit_masked(convert_wide, in.keep(conversion));
}

}  // namespace

Forms wide_convert_forms() {
  using namespace alu;
  Forms forms;
  const auto add = [&](Target target, WideConversion conversion) {
    forms.push_back(
        {fmt::format("v_cvt_scale{}_pk{}_{}_{}", conversion.shares_scales ? "" : "f32",
                     conversion.count, name_of(conversion.to), name_of(conversion.from)),
         target, [=](Decoder& in) { decode_wide(in, conversion); }});
  };
  for (const Type small : {kFp4, kFp6, kBf6, kFp8, kBf8}) {
    for (const Type large : {kF16, kBf16, kF32}) {
      const unsigned count = small.bits == 6 ? 16 : 8;
      add(kGfx1250, {small, large, count, false});
      add(kGfx1250, {large, small, count, true});
      if (small.bits != 6) continue;
      add(kGfx950, {large, small, 32, false});
      if (large != kF32) add(kGfx950, {small, large, 32, false});
    }
  }
  return forms;
}

}  // namespace gpusim::amd

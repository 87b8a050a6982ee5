// s_load: one address for the whole wave, which the checks see as lane 0's.
#include <fmt/core.h>

#include <cstring>

#include "sim/amd/isa/address.h"
#include "sim/amd/isa/families.h"

namespace gpusim::amd {
namespace {

struct ScalarLoad {
  Slot to;
  Slot base;
  Slot offset;
  std::int32_t immediate;
  unsigned scale;
  unsigned bytes;
  bool is_signed;
};

void load(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& load = op.detail<ScalarLoad>();
  const std::uint64_t address = scalar64(warp, load.base) +
                                std::uint64_t{scalar(warp, load.offset)} * load.scale +
                                load.immediate;
  const std::array<std::uint32_t, kMaxLanes> low{static_cast<std::uint32_t>(address) &
                                                 -std::min(load.bytes, 4U)};
  const std::array<std::uint32_t, kMaxLanes> high{static_cast<std::uint32_t>(address >> 32)};
  std::uint32_t& first = scalar(warp, load.to) = 0;
  perform(warp, op, {low.data(), high.data()}, lane_bit(0),
          {Space::kGlobal, AccessKind::kRead, {}, load.bytes},
          [&](const Access& access) { std::memcpy(&first, access.host(0), load.bytes); });
  if (load.is_signed) first = load.bytes == 1 ? std::int8_t(first) : std::int16_t(first);
}

auto decode_load(unsigned bytes, bool is_signed = false) {
  return [=](Decoder& in) {
    decode_scope(in);
    ScalarLoad detail{in.write_scalar(0, (bytes + 3) / 4),
                      in.read_scalar(1, 2),
                      in.scalar_constant(0),
                      static_cast<std::int32_t>(in.number("offset")),
                      in.has("scale_offset") ? bytes : 1,
                      bytes,
                      is_signed};
    if (in.operand_count() > 2 && in.operand(2).kind == Operand::Kind::kConstant) {
      detail.immediate += in.immediate(2);
    } else if (in.operand_count() > 2) {
      detail.offset = in.read_scalar(2);
    }
    in.traits().streams = kScalarMemory;
    in.emit(load, detail);
  };
}

}  // namespace

Forms scalar_load_forms() {
  Forms forms{{"s_load_u8", kGfx1250, decode_load(1)},
              {"s_load_i8", kGfx1250, decode_load(1, true)},
              {"s_load_u16", kGfx1250, decode_load(2)},
              {"s_load_i16", kGfx1250, decode_load(2, true)},
              {"s_load_dword|s_load_b32", kAll, decode_load(4)},
              {"s_load_b96", kGfx1250, decode_load(12)}};
  for (const unsigned dwords : {2, 4, 8, 16}) {
    forms.push_back({fmt::format("s_load_dwordx{}|s_load_b{}", dwords, 32 * dwords), kAll,
                     decode_load(4 * dwords)});
  }
  return forms;
}

}  // namespace gpusim::amd

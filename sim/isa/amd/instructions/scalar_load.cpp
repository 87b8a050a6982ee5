// s_load and s_buffer_load: one address for the whole wave, which the checks see as lane 0's.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/isa/amd/instructions/address.h"
#include "sim/isa/amd/instructions/families.h"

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
  bool from_buffer;
};

/// How many of `bytes` at `offset` pass a buffer's range check, which goes dword by dword.
unsigned bytes_within(const Warp& warp, const Op& op, const BufferExtent& buffer,
                      std::uint64_t offset, unsigned bytes) {
  if (buffer.stride != 0 && offset + bytes > buffer.records) {
    warn_unverified(warp, op, lane_bit(0),
                    "a scalar load's buffer ends after num_records times its stride");
  }
  const std::uint64_t size =
      buffer.records * std::max(buffer.stride, 1U) & -std::uint64_t{std::min(bytes, 4U)};
  return std::min<std::uint64_t>(bytes, size - std::min(offset, size));
}

void load_scalars(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& load = op.detail<ScalarLoad>();
  const std::uint64_t aligned = -std::uint64_t{std::min(load.bytes, 4U)};
  std::uint64_t offset = std::uint64_t{scalar(warp, load.offset)} * load.scale + load.immediate;
  std::uint64_t base = scalar64(warp, load.base);
  unsigned bytes = load.bytes;
  if (load.from_buffer) {
    const BufferExtent buffer = extent_of(warp, load.base);
    base = buffer.base & aligned;
    offset &= aligned;
    bytes = bytes_within(warp, op, buffer, offset, bytes);
  }
  const std::uint64_t address = (base + offset) & aligned;
  const std::array<std::uint32_t, kMaxLanes> low{static_cast<std::uint32_t>(address)};
  const std::array<std::uint32_t, kMaxLanes> high{static_cast<std::uint32_t>(address >> 32)};
  std::uint32_t* to = warp.row(load.to);
  std::fill_n(to, (load.bytes + 3) / 4, 0);
  perform(warp, op, {low.data(), high.data()}, bytes != 0 ? lane_bit(0) : 0,
          {Space::kGlobal, AccessKind::kRead, {}, bytes},
          [&](const Access& access) { std::memcpy(to, access.host(0), bytes); });
  if (load.is_signed) *to = load.bytes == 1 ? std::int8_t(*to) : std::int16_t(*to);
}

Routes scalar_routes(const Op& op) {
  const auto& load = op.detail<ScalarLoad>();
  Routes routes;
  for (std::uint16_t use = 0; load.to != kSink && 4U * use < load.bytes; ++use) {
    add_routes(routes, {.memory_bit = static_cast<std::uint16_t>(32 * use), .use = use},
               std::min(load.bytes, 4U), 1);
  }
  return routes;
}

auto decode_load(unsigned bytes, bool is_signed = false) {
  return [=](Decoder& in) {
    decode_scope(in);
    const bool from_buffer = in.name().starts_with("s_buffer_");
    ScalarLoad detail{in.write_scalar(0, (bytes + 3) / 4),
                      in.read_scalar(1, from_buffer ? 4 : 2),
                      in.scalar_constant(0),
                      static_cast<std::int32_t>(in.number("offset")),
                      in.has("scale_offset") ? bytes : 1,
                      bytes,
                      is_signed,
                      from_buffer};
    if (in.operand_count() > 2 && in.operand(2).kind == Operand::Kind::kConstant) {
      detail.immediate += static_cast<std::uint32_t>(in.immediate(2));
    } else if (in.operand_count() > 2) {
      detail.offset = in.read_scalar(2);
    }
    in.traits() = {.effect = Effect::kLoads, .wait_queues = kScalarMemory, .routes = scalar_routes};
    in.emit(load_scalars, detail);
  };
}

}  // namespace

Forms scalar_load_forms() {
  Forms forms;
  for (const std::string verb : {"s_load_", "s_buffer_load_"}) {
    for (const unsigned bytes : {1, 2}) {
      forms.push_back({fmt::format("{}u{}", verb, 8 * bytes), kGfx1250, decode_load(bytes)});
      forms.push_back({fmt::format("{}i{}", verb, 8 * bytes), kGfx1250, decode_load(bytes, true)});
    }
    forms.push_back({fmt::format("{0}dword|{0}b32", verb), kAll, decode_load(4)});
    forms.push_back({verb + "b96", kGfx1250, decode_load(12)});
    for (const unsigned dwords : {2, 4, 8, 16}) {
      forms.push_back({fmt::format("{0}dwordx{1}|{0}b{2}", verb, dwords, 32 * dwords), kAll,
                       decode_load(4 * dwords)});
    }
  }
  return forms;
}

}  // namespace gpusim::amd

// Permutes and swizzles, which go through the LDS's crossbar but touch none of its memory.
#include <algorithm>
#include <array>
#include <bit>

#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/instructions/families.h"

namespace gpusim::amd {
namespace {

using Row = std::array<std::uint32_t, kMaxLanes>;

struct Exchange {
  Slot to;
  Slot from;
  Slot address;
  std::uint32_t offset;
  bool reads_inactive = false;  ///< Otherwise such a lane gives 0.

  unsigned partner(const Warp& warp, unsigned lane) const {
    return (warp.row(address)[lane] + offset) / 4 % warp.width();
  }
};

void write_active(Warp& warp, Slot to, const Row& result) {
  for (const unsigned lane : EachLane(exec(warp))) warp.row(to)[lane] = result[lane];
}

void pull(Warp& warp, const Op& op, LaneMask all) {
  const auto& exchange = op.detail<Exchange>();
  const LaneMask readable = exchange.reads_inactive ? all : exec(warp);
  Row result;
  for (unsigned lane = 0; lane < warp.width(); ++lane) {
    const unsigned source = exchange.partner(warp, lane);
    result[lane] = has_lane(readable, source) ? warp.row(exchange.from)[source] : 0;
  }
  write_active(warp, exchange.to, result);
}

/// Of several lanes that push to one, the highest wins.
void push(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& exchange = op.detail<Exchange>();
  Row result{};
  for (const unsigned lane : EachLane(exec(warp)))
    result[exchange.partner(warp, lane)] = warp.row(exchange.from)[lane];
  write_active(warp, exchange.to, result);
}

/// A swizzle's mode is the highest of these that its pattern reaches.
constexpr std::uint32_t kByQuads = 0x8000, kByRotation = 0xC000, kByFft = 0xE000;

/// Only the low five bits count.
unsigned swizzled(std::uint32_t pattern, unsigned lane) {
  if (pattern < kByQuads) return ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
  if (pattern < kByRotation) return (lane & ~3U) | (pattern >> 2 * (lane & 3) & 3);
  const unsigned kept = pattern & 31;
  if (pattern < kByFft) {
    const unsigned steps = (pattern >> 10 & 1) != 0 ? -(pattern >> 5) : pattern >> 5;
    return (lane & kept) | ((lane + steps) & ~kept);
  }
  unsigned mirrored = 0;
  for (int bit = 0; bit < 5 - std::popcount(kept); ++bit)
    mirrored = mirrored << 1 | (lane >> bit & 1);
  return (lane & kept) | mirrored;
}

void swizzle(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& exchange = op.detail<Exchange>();
  Row result;
  for (unsigned lane = 0; lane < warp.width(); ++lane) {
    const unsigned source = (lane & 32) | (swizzled(exchange.offset, lane) & 31);
    result[lane] = has_lane(exec(warp), source) ? warp.row(exchange.from)[source] : 0;
  }
  write_active(warp, exchange.to, result);
}

/// The 16 bits that swizzle(MODE, ...) stands for.
std::uint32_t swizzle_pattern(Decoder& in) {
  constexpr std::string_view kMacro = "swizzle(";
  const std::string_view text = in.modifier("offset").value_or("0");
  if (!text.starts_with(kMacro)) return in.evaluate(text) & 0xFFFF;
  const std::vector<std::string_view> parts =
      split_list(text.substr(kMacro.size(), text.size() - kMacro.size() - 1));
  const auto part = [&](unsigned index) {
    if (index >= parts.size()) in.reject("swizzle() lacks an argument");
    return parts[index];
  };
  const auto number = [&](unsigned index) {
    return static_cast<std::uint32_t>(in.evaluate(part(index)));
  };
  const auto masks = [](unsigned kept, unsigned set, unsigned flipped) {
    return (kept & 31) | (set & 31) << 5 | (flipped & 31) << 10;
  };
  if (part(0) == "SWAP") return masks(31, 0, number(1));
  if (part(0) == "REVERSE") return masks(31, 0, number(1) - 1);
  if (part(0) == "BROADCAST") return masks(32 - number(1), number(2), 0);
  if (part(0) == "QUAD_PERM")
    return kByQuads | ((number(1) | number(2) << 2 | number(3) << 4 | number(4) << 6) & 255);
  if (part(0) == "ROTATE") return kByRotation | masks(0, number(2), number(1) & 1);
  if (part(0) == "FFT") return kByFft | masks(number(1), 0, 0);
  if (part(0) != "BITMASK_PERM") Decoder::unsupported("ds_swizzle_b32 with " + std::string(text));
  std::uint32_t pattern = 0;
  for (const char bit : part(1)) {
    if (bit != '"')
      pattern = pattern << 1 | masks(bit == 'p' || bit == 'i', bit == '1', bit == 'i');
  }
  return pattern & 0x7FFF;
}

void emit(Decoder& in, Handler handler, const Exchange& exchange) {
  in.traits().effect = Effect::kMovesBits;
  in.traits().wait_queues = kLds;
  in.traits().crosses_lanes = true;
  in.emit(handler, exchange);
}

void decode_swizzle(Decoder& in) {
  const std::uint32_t pattern = swizzle_pattern(in);
  emit(in, swizzle, {.to = in.write_vector(0), .from = in.read_vector(1), .offset = pattern});
}

auto permute(Handler handler, bool reads_inactive = false) {
  return [=](Decoder& in) {
    emit(in, handler,
         {in.write_vector(0), in.read_vector(2), in.read_vector(1),
          static_cast<std::uint32_t>(in.number("offset")), reads_inactive});
  };
}

}  // namespace

Forms lane_exchange_forms() {
  return {{"ds_bpermute_b32", kAll, permute(pull)},
          {"ds_bpermute_fi_b32", kGfx1250, permute(pull, true)},
          {"ds_permute_b32", kAll, permute(push)},
          {"ds_swizzle_b32", kAll, decode_swizzle}};
}

}  // namespace gpusim::amd

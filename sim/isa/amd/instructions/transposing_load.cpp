// Loads after which the lanes trade elements, by the rules of gpusim/layout/amd.h.
#include <bit>
#include <cstring>

#include <numeric>

#include "gpusim/layout/amd.h"
#include "sim/core/base/bytes.h"
#include "sim/isa/amd/instructions/address.h"
#include "sim/isa/amd/instructions/families.h"

namespace gpusim::amd {
namespace {

struct Transposition {
  AddressOperands address;
  Slot rows;
  TransposingLoad kind;
  std::vector<LaneSource> sources;  ///< For each lane, for each of its elements.
};

/// One lane's elements, packed, with room to read a word at any of their bytes.
using Fetch = std::array<std::byte, 20>;

void deal_out(const Transposition& load, const std::array<Fetch, kMaxLanes>& fetched, Warp& warp) {
  const auto [lanes, elements, bits] = transposing_load_shape(load.kind);
  const LaneSource* source = load.sources.data();
  for (unsigned lane = 0; lane < lanes; ++lane) {
    std::array<std::uint64_t, 5> words{};
    for (unsigned at = 0; at < elements * bits; at += bits, ++source) {
      const unsigned from = source->offset * bits;
      const std::uint64_t value =
          load_as<std::uint32_t>(&fetched[source->from_lane][from / 8]) >> from % 8 &
          first_lanes(bits);
      words[at / 32] |= value << at % 32;
      words[at / 32 + 1] |= value << at % 32 >> 32;
    }
    for (unsigned i = 0; i < elements * bits / 32; ++i) row(warp, load.rows, i)[lane] = words[i];
  }
}

void load_transposed(Warp& warp, const Op& op, LaneMask all) {
  const Transposition& load = *op.detail<const Transposition*>();
  const bool is_global = load.address.segment == Segment::kGlobal;
  if (exec(warp) == 0) return;
  if (exec(warp) != all && (is_global || load.address.is_gfx9)) {
    warn_unverified(warp, op, exec(warp),
                    "a transposing load needs all of EXEC, and gpusim runs it as if it had that");
  }
  if (is_global && load.kind == TransposingLoad::kLoadTr8B64) {
    warn_unverified(warp, op, all,
                    "global_load_tr8_b64 trades as ds_load_tr8_b64 does, as AMD's manual has it "
                    "but not its emulator");
  }
  if (load.kind == TransposingLoad::kLoadTr6B96) {
    warn_unverified(warp, op, all,
                    "6-bit elements are traded as AMD's emulator has it; its manual is ambiguous");
  }
  const TransposingLoadShape shape = transposing_load_shape(load.kind);
  const unsigned bytes = shape.elements * shape.bits / 8;
  const Addresses at(warp, op, load.address, all, bytes);
  std::array<Fetch, kMaxLanes> fetched{};
  const Request request{
      at.space, AccessKind::kRead, {}, bytes, load.address.is_gfx9 ? std::bit_ceil(bytes) : 1};
  perform(warp, op, at.lanes, all, request, [&](const Access& access) {
    warn_of_misaligned_lds(warp, op, access, bytes);
    for (const unsigned lane : EachLane(access.lanes))
      std::memcpy(fetched[lane].data(), access.host(lane), bytes);
  });
  deal_out(load, fetched, warp);
}

Routes transposed_routes(const Op& op) {
  const Transposition& load = *op.detail<const Transposition*>();
  const auto [lanes, elements, bits] = transposing_load_shape(load.kind);
  const auto step = static_cast<std::uint8_t>(std::gcd(bits, 8));
  Routes routes;
  for (unsigned i = 0; i < lanes * elements; ++i) {
    for (unsigned bit = 0; bit < bits; bit += step) {
      const unsigned at = i % elements * bits + bit;
      routes.push_back(
          {.lane = static_cast<std::uint8_t>(load.sources[i].from_lane),
           .memory_bit = static_cast<std::uint16_t>(load.sources[i].offset * bits + bit),
           .use = static_cast<std::uint16_t>(at / 32),
           .word = static_cast<std::uint16_t>(i / elements),
           .shift = static_cast<std::uint8_t>(at % 32),
           .bits = step});
    }
  }
  return routes;
}

void decode_transposing(Decoder& in, TransposingLoad kind) {
  const auto [lanes, elements, bits] = transposing_load_shape(kind);
  const auto bytes = static_cast<std::uint8_t>(elements * bits / 8);
  decode_scope(in);
  in.traits().effect = Effect::kLoads;
  in.traits().collective = true;
  in.traits().wait_queues = wait_queues_of(in, true);
  in.traits().routes = transposed_routes;
  Transposition load{.rows = in.write_vector(0, bytes / 4), .kind = kind};
  load.address = decode_address(in, 1, 2, bytes);
  for (unsigned i = 0; i < lanes * elements; ++i)
    load.sources.push_back(transposing_load_source(kind, i / elements, i % elements));
  in.emit(load_transposed, in.keep(std::move(load)));
}

}  // namespace

Forms transposing_load_forms() {
  using enum TransposingLoad;
  Forms forms;
  const auto add_transposing = [&](const std::string& name, Targets targets, TransposingLoad kind) {
    forms.push_back({name, targets, [kind](Decoder& in) { decode_transposing(in, kind); }});
  };
  add_transposing("ds_read_b64_tr_b16", kGfx950, kReadB64TrB16);
  add_transposing("ds_read_b64_tr_b8", kGfx950, kReadB64TrB8);
  add_transposing("ds_read_b64_tr_b4", kGfx950, kReadB64TrB4);
  add_transposing("ds_read_b96_tr_b6", kGfx950, kReadB96TrB6);
  for (const std::string segment : {"ds", "global"}) {
    add_transposing(segment + "_load_tr16_b128", kGfx1250, kLoadTr16B128);
    add_transposing(segment + "_load_tr8_b64", kGfx1250, kLoadTr8B64);
    add_transposing(segment + "_load_tr4_b64", kGfx1250, kLoadTr4B64);
    add_transposing(segment + "_load_tr6_b96", kGfx1250, kLoadTr6B96);
  }
  return forms;
}

}  // namespace gpusim::amd

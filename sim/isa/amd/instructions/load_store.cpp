// Loads and stores of LDS, global, flat, scratch and buffer memory. A load's
// registers are written at once; the checker is what minds the counters.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/isa/amd/instructions/address.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/lds_copy.h"
#include "sim/isa/amd/instructions/wait.h"

namespace gpusim::amd {
namespace {

using Use = Decoder::Use;

/// What one lane moves.
struct Data {
  /// Of a register, for bytes and shorts.
  enum Part : std::uint8_t { kWhole, kLowHalf, kHighHalf };

  std::uint8_t bytes = 4;
  bool is_signed = false;
  Part part = kWhole;

  unsigned dwords() const { return (bytes + 3) / 4; }
};

struct Move {
  AddressOperands address;
  Data data;
  Ordering ordering;
  /// ds_read2 and ds_write2 make two accesses.
  unsigned count = 1;
  std::array<Slot, 2> rows{};
  std::array<std::int32_t, 2> offsets{};
  unsigned width = 0;
};

/// `value` is a byte or a short, extended with zeros.
void place_narrow(Data data, std::uint32_t value, std::uint32_t& word) {
  if (data.is_signed) value = data.bytes == 1 ? std::int8_t(value) : std::int16_t(value);
  if (data.part == Data::kWhole) word = value;
  if (data.part == Data::kLowHalf) word = (word & 0xFFFF0000) | (value & 0xFFFF);
  if (data.part == Data::kHighHalf) word = (word & 0xFFFF) | value << 16;
}

template <unsigned kDwords>
void scatter(const Access& access, std::uint32_t* rows, unsigned width) {
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::byte* from = access.host(lane);
    for (unsigned i = 0; i < kDwords; ++i)
      rows[i * width + lane] = load_as<std::uint32_t>(from + 4 * i);
  }
}

template <unsigned kDwords>
void gather(const Access& access, std::uint32_t* rows, unsigned width) {
  for (const unsigned lane : EachLane(access.lanes)) {
    std::byte* to = access.host(lane);
    for (unsigned i = 0; i < kDwords; ++i) store_as(to + 4 * i, rows[i * width + lane]);
  }
}

void read_into(Data data, const Access& access, std::uint32_t* rows, unsigned width) {
  constexpr std::array kScatters{scatter<1>, scatter<2>, scatter<3>, scatter<4>};
  if (data.bytes >= 4) return kScatters[data.dwords() - 1](access, rows, width);
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::byte* from = access.host(lane);
    place_narrow(data, data.bytes == 1 ? load_as<std::uint8_t>(from) : load_as<std::uint16_t>(from),
                 rows[lane]);
  }
}

void write_from(Data data, const Access& access, std::uint32_t* rows, unsigned width) {
  constexpr std::array kGathers{gather<1>, gather<2>, gather<3>, gather<4>};
  if (data.bytes >= 4) return kGathers[data.dwords() - 1](access, rows, width);
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::uint32_t value = rows[lane] >> (data.part == Data::kHighHalf ? 16 : 0);
    data.bytes == 1 ? store_as<std::uint8_t>(access.host(lane), value)
                    : store_as<std::uint16_t>(access.host(lane), value);
  }
}

/// After a store, a lane that does not find its own data has lost to a higher one.
void warn_of_lost_stores(const Warp& warp, const Op& op, Data data, const Access& access,
                         const std::uint32_t* rows) {
  if (access.space != Space::kShared || warp.observers().empty()) return;
  const unsigned width = warp.width();
  LaneMask lost = 0;
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::byte* stored = access.host(lane);
    const std::uint32_t narrow = rows[lane] >> (data.part == Data::kHighHalf ? 16 : 0);
    bool differs = data.bytes < 4 && std::memcmp(stored, &narrow, data.bytes) != 0;
    for (unsigned i = 0; i < data.bytes / 4; ++i)
      differs |= load_as<std::uint32_t>(stored + 4 * i) != rows[i * width + lane];
    lost |= differs ? lane_bit(lane) : 0;
  }
  if (lost == 0) return;
  warn_unverified(warp, op, lost, "of lanes that store to one place in LDS, the highest wins");
}

/// After a d16 load. LLVM emits none unless it is told that the GPU has no ECC.
void warn_of_kept_halves(const Warp& warp, const Op& op, Data data, LaneMask lanes,
                         const std::uint32_t* row) {
  if (data.part == Data::kWhole) return;
  const std::uint32_t other_half = data.part == Data::kLowHalf ? 0xFFFF0000 : 0xFFFF;
  LaneMask kept = 0;
  for (const unsigned lane : EachLane(lanes))
    kept |= (row[lane] & other_half) != 0 ? lane_bit(lane) : 0;
  if (kept == 0) return;
  warn_unverified(warp, op, kept,
                  "a d16 load keeps the register's other half; a GPU with ECC may clear it");
}

/// The lanes that pass a buffer's range check in part make accesses of their own, by size.
void move_valid(Warp& warp, const Op& op, const Move& move, AccessKind kind, const Addresses& at,
                std::uint8_t part) {
  std::uint32_t* rows = warp.row(move.rows[part]);
  const auto move_lanes = [&](LaneMask lanes, Data data) {
    perform(warp, op, at.lanes, lanes, {at.space, kind, move.ordering, data.bytes, 1, part},
            [&](const Access& access) {
              (kind == AccessKind::kRead ? read_into : write_from)(data, access, rows,
                                                                   warp.width());
              warn_of_misaligned_lds(warp, op, access, data.bytes);
              if (kind == AccessKind::kRead)
                warn_of_kept_halves(warp, op, data, access.lanes, rows);
              if (kind == AccessKind::kWrite) warn_of_lost_stores(warp, op, data, access, rows);
              if (kind == AccessKind::kRead && move.ordering.semantics != Semantics::kWeak)
                note_poll(warp, op, access, data.bytes);
            });
  };
  move_lanes(at.whole, move.data);
  for (std::uint8_t bytes = 4; at.partial != 0 && bytes < move.data.bytes; bytes += 4) {
    LaneMask lanes = 0;
    for (const unsigned lane : EachLane(at.partial))
      lanes |= at.valid_bytes(lane) == bytes ? lane_bit(lane) : 0;
    move_lanes(lanes, {bytes});
  }
}

void load(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const Move& move = *op.detail<const Move*>();
  const LaneMask lanes = exec(warp);
  count_among_copies(warp, op);
  // The first of two results may overwrite the address.
  alignas(64) std::array<std::uint32_t, kMaxLanes> kept;
  if (move.count == 2) std::copy_n(warp.row(move.address.low), warp.width(), kept.begin());
  for (unsigned i = 0; i < move.count; ++i) {
    Addresses at(warp, op, move.address, lanes, move.data.bytes, move.offsets[i]);
    if (move.count == 2) at.lanes.low = kept.data();
    std::uint32_t* rows = warp.row(move.rows[i]);
    move_valid(warp, op, move, AccessKind::kRead, at, i);
    for (const unsigned lane : EachLane(lanes & ~at.whole)) {
      if (move.data.bytes < 4) place_narrow(move.data, 0, rows[lane]);
      for (unsigned dword = at.valid_bytes(lane) / 4; dword < move.data.bytes / 4; ++dword)
        rows[dword * warp.width() + lane] = 0;
    }
  }
}

/// Triton masks a store to LDS by giving a lane this address, where the write vanishes.
LaneMask storing_lanes(const Warp& warp, const AddressOperands& address) {
  constexpr std::uint32_t kSwitchedOff = 0x7FFFFFFF;
  LaneMask lanes = exec(warp);
  if (address.segment != Segment::kLds || address.by_lane) return lanes;
  const std::uint32_t* addresses = warp.row(address.low);
  if (std::count(addresses, addresses + warp.width(), kSwitchedOff) == 0) return lanes;
  for (const unsigned lane : EachLane(lanes)) {
    if (addresses[lane] == kSwitchedOff) lanes &= ~lane_bit(lane);
  }
  return lanes;
}

void store(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const Move& move = *op.detail<const Move*>();
  count_among_copies(warp, op);
  // On gfx9 a store stays behind the copies that the wave has issued.
  if (move.address.is_gfx9 && move.address.segment != Segment::kLds)
    land_early(warp, kVectorMemory);
  const LaneMask lanes = storing_lanes(warp, move.address);
  for (unsigned i = 0; i < move.count; ++i) {
    const Addresses at(warp, op, move.address, lanes, move.data.bytes, move.offsets[i]);
    move_valid(warp, op, move, AccessKind::kWrite, at, i);
  }
}

/// Every decode function here binds the data first.
Routes move_routes(const Op& op) {
  const Move& move = *op.detail<const Move*>();
  const unsigned dwords = move.data.dwords();
  Routes routes;
  for (std::uint16_t use = 0; use < move.count * dwords; ++use) {
    add_routes(routes,
               {.part = static_cast<std::uint8_t>(use / dwords),
                .memory_bit = static_cast<std::uint16_t>(use % dwords * 32),
                .use = use,
                .shift = static_cast<std::uint8_t>(move.data.part == Data::kHighHalf ? 16 : 0)},
               std::min<unsigned>(move.data.bytes, 4), move.width);
  }
  return routes;
}

// LLVM gives a volatile access the system's scope, and waits for it at once. It does the same for
// an acquire, but then empties the cache.
bool is_volatile(Decoder& in) {
  const std::vector<Instruction>& all = in.program().image.assembly().instructions;
  const bool has_system_scope =
      in.is_gfx9() ? in.has("sc0") && in.has("sc1") : in.modifier("scope") == "SCOPE_SYS";
  std::size_t next = in.index() + 1;
  while (next < all.size() && all[next].mnemonic.starts_with("s_wait")) ++next;
  return has_system_scope && next > in.index() + 1 &&
         (next == all.size() || !all[next].mnemonic.ends_with("_inv"));
}

Move start_move(Decoder& in, Data data, bool loads) {
  Move move{.data = data, .width = in.width()};
  const Segment segment = segment_of(in);
  std::optional<Scope> scope = segment == Segment::kLds ? std::nullopt : decode_scope(in);
  if (!scope && in.program().flag_accesses[in.index()]) scope = Scope::kBlock;
  if (scope && segment != Segment::kScratch) move.ordering = {Semantics::kRelaxed, *scope};
  in.traits().is_strong = move.ordering.semantics != Semantics::kWeak;
  in.traits().is_volatile = scope && is_volatile(in);
  in.traits().wait_queues = wait_queues_of(in, loads);
  in.traits().effect = loads ? Effect::kLoads : Effect::kStores;
  in.traits().routes = move_routes;
  if (segment == Segment::kScratch) in.traits().space = Space::kLocal;
  return move;
}

void decode_load(Decoder& in, Data data) {
  if (segment_of(in) == Segment::kBuffer && in.has("lds"))
    return decode_direct_load(in, data.bytes, data.is_signed);
  Move move = start_move(in, data, true);
  move.rows[0] = in.write_vector(0, data.dwords());
  if (data.part != Data::kWhole) {
    RegisterUse& half = in.uses().back();
    half.writes_partly = true;
    half.bits = 16;
    half.first_bit = data.part == Data::kHighHalf ? 16 : 0;
  }
  move.address = decode_address(in, 1, 2, data.bytes);
  in.emit(load, in.keep(move));
}

void decode_store(Decoder& in, Data data) {
  Move move = start_move(in, data, false);
  const unsigned source = segment_of(in) == Segment::kBuffer ? 0 : 1;
  move.rows[0] = in.vector(source, data.dwords(), Use::kRead, std::min(8 * data.bytes, 32));
  if (data.part == Data::kHighHalf) in.uses().back().first_bit = 16;
  move.address = decode_address(in, 1 - source, 2, data.bytes);
  in.emit(store, in.keep(move));
}

void decode_pair(Decoder& in, Data data, bool loads) {
  Move move = start_move(in, data, loads);
  const std::int64_t unit = data.bytes * (in.name().find("64_b") != std::string::npos ? 64 : 1);
  move.count = 2;
  move.offsets = {static_cast<std::int32_t>(unit * (in.number("offset0") & 255)),
                  static_cast<std::int32_t>(unit * (in.number("offset1") & 255))};
  if (loads) {
    move.rows[0] = in.write_vector(0, 2 * data.dwords());
    move.rows[1] = move.rows[0] + data.dwords() * in.width();
  } else {
    move.rows = {in.read_vector(1, data.dwords()), in.read_vector(2, data.dwords())};
  }
  move.address = decode_address(in, loads ? 1 : 0, 0, data.bytes);
  in.traits().collective = true;
  in.emit(loads ? load : store, in.keep(move));
}

/// What follows "load_" or "store_" in memory, and "ds_read_" or "ds_write_", on gfx9; then what
/// gfx1250 says for both.
struct Spelling {
  std::string_view memory;
  std::string_view lds;
  std::string_view gfx1250;
  Data data;
};

constexpr std::array<Spelling, 4> kDwords{{{"dword", "b32", "b32", {4}},
                                           {"dwordx2", "b64", "b64", {8}},
                                           {"dwordx3", "b96", "b96", {12}},
                                           {"dwordx4", "b128", "b128", {16}}}};
constexpr std::array<Spelling, 10> kNarrowLoads{
    {{"ubyte", "u8", "u8", {1}},
     {"sbyte", "i8", "i8", {1, true}},
     {"ushort", "u16", "u16", {2}},
     {"sshort", "i16", "i16", {2, true}},
     {"ubyte_d16", "u8_d16", "d16_u8", {1, false, Data::kLowHalf}},
     {"sbyte_d16", "i8_d16", "d16_i8", {1, true, Data::kLowHalf}},
     {"short_d16", "u16_d16", "d16_b16", {2, false, Data::kLowHalf}},
     {"ubyte_d16_hi", "u8_d16_hi", "d16_hi_u8", {1, false, Data::kHighHalf}},
     {"sbyte_d16_hi", "i8_d16_hi", "d16_hi_i8", {1, true, Data::kHighHalf}},
     {"short_d16_hi", "u16_d16_hi", "d16_hi_b16", {2, false, Data::kHighHalf}}}};
constexpr std::array<Spelling, 4> kNarrowStores{
    {{"byte", "b8", "b8", {1}},
     {"short", "b16", "b16", {2}},
     {"byte_d16_hi", "b8_d16_hi", "d16_hi_b8", {1, false, Data::kHighHalf}},
     {"short_d16_hi", "b16_d16_hi", "d16_hi_b16", {2, false, Data::kHighHalf}}}};

void add_moves(Forms& forms, std::span<const Spelling> spellings, bool loads) {
  const std::string_view verb = loads ? "load" : "store";
  for (const Spelling& each : spellings) {
    const auto decode = [data = each.data, loads](Decoder& in) {
      (loads ? decode_load : decode_store)(in, data);
    };
    forms.push_back({fmt::format("ds_{1}_{0}|ds_{2}_{0}", each.lds, loads ? "read" : "write", verb),
                     kAll, decode});
    for (const std::string_view segment : {"global", "flat", "scratch", "buffer"}) {
      forms.push_back(
          {fmt::format("{0}_{1}_{2}|{0}_{1}_{3}", segment, verb, each.memory, each.gfx1250), kAll,
           decode});
    }
  }
}

/// Lane n has the nth dword from M0 in LDS, or from a scalar base.
void decode_by_lane(Decoder& in, bool loads) {
  Move move = start_move(in, {}, loads);
  move.rows[0] = loads ? in.write_vector(0) : in.read_vector(0);
  move.address = decode_lane_address(in);
  in.emit(loads ? load : store, in.keep(move));
}

void add_special_moves(Forms& forms) {
  // Each workgroup that wants a multicast asks for it, and a monitor only shortens a later sleep.
  for (const std::uint8_t bytes : {4, 8, 16}) {
    for (const char* name : {"cluster_load", "global_load_monitor", "flat_load_monitor"}) {
      forms.push_back({fmt::format("{}_b{}", name, 8 * bytes), kGfx1250,
                       [=](Decoder& in) { decode_load(in, {bytes}); }});
    }
  }
  const auto loads = [](Decoder& in) { decode_by_lane(in, true); };
  const auto stores = [](Decoder& in) { decode_by_lane(in, false); };
  forms.insert(forms.end(), {{"ds_read_addtid_b32|ds_load_addtid_b32", kAll, loads},
                             {"ds_write_addtid_b32|ds_store_addtid_b32", kAll, stores},
                             {"global_load_addtid_b32", kGfx1250, loads},
                             {"global_store_addtid_b32", kGfx1250, stores}});
}

}  // namespace

Forms load_store_forms() {
  Forms forms;
  for (const bool loads : {true, false}) {
    add_moves(forms, kDwords, loads);
    add_moves(forms, loads ? std::span<const Spelling>(kNarrowLoads) : kNarrowStores, loads);
    for (const std::uint8_t bytes : {4, 8}) {
      for (const std::string_view names :
           {"ds_{0}2_b{2}|ds_{1}_2addr_b{2}", "ds_{0}2st64_b{2}|ds_{1}_2addr_stride64_b{2}"}) {
        forms.push_back({fmt::format(fmt::runtime(names), loads ? "read" : "write",
                                     loads ? "load" : "store", 8 * bytes),
                         kAll, [=](Decoder& in) { decode_pair(in, {bytes}, loads); }});
      }
    }
  }
  add_special_moves(forms);
  return forms;
}

}  // namespace gpusim::amd

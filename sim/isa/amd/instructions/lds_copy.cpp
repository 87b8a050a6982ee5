// Copies between memory and LDS that pass no register: gfx9's direct loads, and gfx1250's
// asynchronous loads and stores.
#include "sim/isa/amd/instructions/lds_copy.h"

#include <fmt/core.h>

#include "sim/core/machine/block.h"
#include "sim/core/machine/places.h"
#include "sim/isa/amd/instructions/address.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/wait.h"

namespace gpusim::amd {
namespace {

using Use = Decoder::Use;

struct Copy {
  AddressOperands memory;
  unsigned bytes = 0;
  Slot lds = 0;  ///< A row of addresses on gfx1250. On gfx9 the lanes follow each other from M0.
  std::uint32_t m0_mask = 0;
  bool is_signed = false;
  bool stores = false;

  unsigned stride() const { return bytes <= 4 ? 4 : 16; }
};

/// Compilers switch a lane off by giving it an address beyond any LDS.
LaneMask find_lds_addresses(Warp& warp, const Copy& copy, LaneMask lanes,
                            std::array<std::uint32_t, kMaxLanes>& addresses) {
  const std::uint32_t start = scalar(warp, kM0) & copy.m0_mask;
  LaneMask within = 0;
  for (unsigned lane = 0; lane < warp.width(); ++lane) {
    const std::uint32_t own =
        copy.memory.is_gfx9 ? start + lane * copy.stride() : warp.row(copy.lds)[lane];
    addresses[lane] = own + copy.memory.offset;
    if (addresses[lane] < warp.kernel().hardware.max_shared_bytes) within |= lane_bit(lane);
    addresses[lane] += shared_address(warp.block().rank(), 0);
  }
  return lanes & within;
}

void warn_of_open_questions(const Warp& warp, const Op& op, const Copy& copy, LaneMask lanes) {
  if (copy.bytes == 12)
    warn_unverified(
        warp, op, lanes,
        "a direct load of 12 bytes leaves the fourth dword alone; LLVM says that it zeroes it");
  if (copy.memory.segment == Segment::kBuffer && copy.memory.offset != 0) {
    warn_unverified(warp, op, lanes, "a buffer load's immediate offset moves its LDS address too");
  }
  if (!copy.memory.is_gfx9 && copy.bytes == 1 && !copy.stores) {
    warn_unverified(warp, op, lanes,
                    "an asynchronous load of a byte writes one byte of LDS, not a dword");
  }
}

void extend_sign(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::fill(std::copy_n(from, bytes, to), to + 4,
            static_cast<std::byte>(static_cast<std::int8_t>(from[bytes - 1]) >> 7));
}

void append(std::vector<Piece>& pieces, const Piece& piece) {
  if (piece.bytes == 0) return;
  Piece* last = pieces.empty() ? nullptr : &pieces.back();
  const auto goes_on = [&](const Place& one, const Place& next) {
    return next.host == nullptr ? one.host == nullptr
                                : one.host != nullptr && one.address + last->bytes == next.address;
  };
  if (last != nullptr && goes_on(last->from, piece.from) && goes_on(last->to, piece.to)) {
    last->bytes += piece.bytes;
  } else {
    pieces.push_back(piece);
  }
}

void execute(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const Copy& copy = *op.detail<const Copy*>();
  alignas(64) std::array<std::uint32_t, kMaxLanes> lds_addresses;
  const LaneMask lanes = find_lds_addresses(warp, copy, exec(warp), lds_addresses);
  if (lanes != exec(warp) && copy.memory.is_gfx9 && copy.memory.segment == Segment::kGlobal) {
    warn_unverified(warp, op, exec(warp) & ~lanes,
                    "a global load aimed beyond LDS is dropped, as AMD's manual has it; Triton "
                    "found that it is not");
  }
  if (lanes != 0) warn_of_open_questions(warp, op, copy, lanes);
  const unsigned written = copy.memory.is_gfx9 ? std::max(copy.bytes, 4U) : copy.bytes;
  const AccessKind in_memory = copy.stores ? AccessKind::kWrite : AccessKind::kRead;
  const Addresses at(warp, op, copy.memory, lanes, copy.bytes);
  std::array<Place, kMaxLanes> lds;
  std::array<Place, kMaxLanes> memory;
  find_places(warp, op, {lds_addresses.data()}, lanes,
              {Space::kShared, copy.stores ? AccessKind::kRead : AccessKind::kWrite, {}, written},
              lds);
  find_places(warp, op, at.lanes, at.whole, {at.space, in_memory, {}, copy.bytes}, memory);

  Transfer transfer{.combine = copy.is_signed ? extend_sign : nullptr};
  for (const unsigned lane : EachLane(lanes)) {
    const unsigned valid = at.valid_bytes(lane);
    if (has_lane(at.partial, lane))
      memory[lane] = locate(warp, op, lane, at.lanes[lane], {at.space, in_memory, {}, valid});
    // The zeros go first, since an extended sign overwrites them.
    if (valid < 4)
      append(transfer.pieces, {{}, lds[lane] + valid, written - std::min(valid, written), lane});
    append(transfer.pieces, copy.stores ? Piece{lds[lane], memory[lane], valid, lane}
                                        : Piece{memory[lane], lds[lane], valid, lane});
    if (valid >= 4) append(transfer.pieces, {{}, lds[lane] + valid, written - valid, lane});
  }
  issue_counted(warp, op, std::move(transfer));
}

void emit(Decoder& in, const Copy& copy, WaitQueues wait_queue) {
  decode_scope(in);
  in.traits().effect = Effect::kActs;
  in.traits().wait_queues = wait_queue;
  in.emit(execute, in.keep(copy));
}

/// A load's operands are LDS, memory, base; a store's are memory, LDS, base. In a cluster each
/// workgroup that wants a multicast asks for it, so that it is an ordinary load to each.
void decode_async(Decoder& in, unsigned bytes, bool stores) {
  emit(in,
       {.memory = decode_address(in, stores ? 0 : 1, 2, bytes),
        .bytes = bytes,
        .lds = in.vector(stores ? 1 : 0, 1, Use::kAddress),
        .stores = stores},
       stores ? kAsyncStores : kAsyncLoads);
}

}  // namespace

void decode_direct_load(Decoder& in, unsigned bytes, bool is_signed) {
  if (bytes == 8 || (bytes > 4 && in.target() != kGfx950) || !in.is_gfx9()) {
    in.reject(
        fmt::format("{} has no direct load of {} bytes to LDS", to_string(in.target()), bytes));
  }
  const bool is_buffer = segment_of(in) == Segment::kBuffer;
  in.bind_scalar(kM0, 1, Use::kAddress);
  const std::uint32_t m0_mask = in.target() == kGfx942 ? 0xFFFF : is_buffer ? 0x3FFFF : 0x3FFFC;
  emit(in,
       {.memory = decode_address(in, 0, 1, bytes),
        .bytes = bytes,
        .m0_mask = m0_mask,
        .is_signed = is_signed},
       kVectorMemory);
}

Forms lds_copy_forms() {
  Forms forms;
  const auto add_direct = [&](std::string_view size, unsigned bytes, bool is_signed = false) {
    forms.push_back({fmt::format("global_load_lds_{}", size), bytes > 4 ? Targets{kGfx950} : kGfx9,
                     [=](Decoder& in) { decode_direct_load(in, bytes, is_signed); }});
  };
  add_direct("ubyte", 1);
  add_direct("sbyte", 1, true);
  add_direct("ushort", 2);
  add_direct("sshort", 2, true);
  add_direct("dword", 4);
  add_direct("dwordx3", 12);
  add_direct("dwordx4", 16);
  for (const unsigned bytes : {1, 4, 8, 16}) {
    for (const std::string_view name :
         {"global_load_async_to", "cluster_load_async_to", "global_store_async_from"}) {
      forms.push_back({fmt::format("{}_lds_b{}", name, 8 * bytes), kGfx1250,
                       [=](Decoder& in) { decode_async(in, bytes, name.ends_with("from")); }});
    }
  }
  return forms;
}

}  // namespace gpusim::amd

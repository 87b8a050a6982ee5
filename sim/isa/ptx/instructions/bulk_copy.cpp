// cp.async.bulk and cp.reduce.async.bulk, and their one-register relatives st.async and red.async.
#include "sim/isa/ptx/instructions/bulk_copy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/page_table.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/reduction.h"

namespace gpusim::ptx {
namespace {

constexpr std::uint32_t kBulkUnit = 16;

enum BulkSlots : unsigned { kSize = 2, kByteMask = 3, kMulticastMask = 4 };

struct BulkCopy {
  Combine reduce = nullptr;
  AddressOperand to;
  AddressOperand from;
  AddressOperand barrier;  // Unless the copy goes to global memory.
  bool multicast = false;
  bool masks_bytes = false;
};

/// Of each 16 bytes, those whose bit is set in `mask`.
std::vector<Piece> masked(const std::vector<Piece>& pieces, std::uint32_t mask) {
  std::vector<Piece> kept;
  for (const Piece& piece : pieces) {
    for (std::uint32_t unit = 0; unit < piece.bytes; unit += kBulkUnit) {
      for (std::uint32_t rest = mask; rest != 0;) {
        const std::uint32_t first = std::countr_zero(rest);
        const std::uint32_t bytes = std::countr_one(rest >> first);
        kept.push_back({piece.from + (unit + first), piece.to + (unit + first), bytes, piece.lane});
        rest &= ~0U << (first + bytes);
      }
    }
  }
  return kept;
}

Transfer describe_bulk_copy(Warp& warp, const Op& op, const BulkCopy& copy, unsigned lane) {
  const auto bytes = operand<std::uint32_t>(warp, op, kSize, lane);
  if (bytes % kBulkUnit != 0) {
    warp.fault(FindingKind::kMisaligned, op, lane_bit(lane),
               fmt::format("a bulk copy of {} bytes: the size must be a multiple of {}", bytes,
                           kBulkUnit));
  }
  Transfer transfer{.combine = copy.reduce, .reduces = copy.reduce != nullptr};
  // Virtual addresses may lead to several allocations.
  const GlobalMemory& memory = warp.cluster().launch().memory;
  for (std::uint32_t done = 0, some = 0; done < bytes; done += some) {
    const std::uint64_t from = copy.from.of(warp, op)[lane] + done;
    const std::uint64_t to = copy.to.of(warp, op)[lane] + done;
    some = translate(memory, to, translate(memory, from, bytes - done).bytes).bytes;
    transfer.pieces.push_back(
        {locate(warp, op, lane, from, {copy.from.space, AccessKind::kRead, {}, some, kBulkUnit}),
         locate(warp, op, lane, to, {copy.to.space, AccessKind::kWrite, {}, some, kBulkUnit}), some,
         lane});
  }
  if (copy.masks_bytes) {
    const auto mask = operand<std::uint16_t>(warp, op, kByteMask, lane);
    if (mask != first_lanes(kBulkUnit)) transfer.pieces = masked(transfer.pieces, mask);
  }
  return transfer;
}

void bulk_copy(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& copy = op.detail<BulkCopy>();
  for (const unsigned lane : EachLane(lanes)) {
    if (!has_lane(lanes, lane)) continue;
    Transfer transfer = describe_bulk_copy(warp, op, copy, lane);
    if (copy.to.space == Space::kGlobal) {
      lanes &= ~issue_to_global(warp, op, lane, lanes, std::move(transfer));
      continue;
    }
    std::optional<std::uint32_t> mask;
    if (copy.multicast) mask = operand<std::uint16_t>(warp, op, kMulticastMask, lane);
    issue_to_shared(warp, op, lane, std::move(transfer),
                    {copy.barrier.of(warp, op)[lane], copy.barrier.space, mask});
  }
}

// [to], [from], size [, [mbarrier]] [, mask] [, cache policy] [, byte mask]
void decode_bulk_copy(Decoder& in) {
  BulkCopy copy{.to = in.address(0, in.space(0)),
                .from = in.address(1, in.space(1)),
                .multicast = in.has("multicast::cluster"),
                .masks_bytes = in.has("cp_mask")};
  if (in.has("reduce")) copy.reduce = reduction(reduce_op_of(in), in.type(), ReduceUnit::kBulk);
  in.read(2, Type::kU32);
  if (in.space(0) != Space::kGlobal) copy.barrier = in.address(3, in.space(0));
  if (copy.multicast) in.read(4, Type::kB16);
  if (copy.masks_bytes) {
    in.read(in.has("L2::cache_hint") ? 4 : 3, Type::kB16);
    if (in.has("L2::cache_hint")) in.read(3, Type::kB64);
  } else {
    in.skip_cache_policy();
  }
  in.emit(bulk_copy, copy);
}

struct AsyncStore {
  Combine reduce = nullptr;
  AddressOperand to;
  AddressOperand barrier;
  Elements value;
};

void async_store(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& store = op.detail<AsyncStore>();
  const std::uint32_t bytes = store.value.total_bytes();
  for (const unsigned lane : EachLane(lanes)) {
    const Place to = locate_shared(warp, op, lane, store.to.of(warp, op)[lane],
                                   {store.to.space, AccessKind::kWrite, {}, bytes, bytes});
    Transfer transfer{.pieces = {{{}, to, bytes, lane}},
                      .combine = store.reduce,
                      .reduces = store.reduce != nullptr,
                      .proxy = Proxy::kGeneric};
    store.value.read(warp, op, lane, transfer.literal.data());
    issue_to_shared(warp, op, lane, std::move(transfer),
                    {store.barrier.of(warp, op)[lane], store.barrier.space});
  }
}

template <bool kReduces>
void decode_async_store(Decoder& in) {
  AsyncStore store{.to = in.address(0, in.space()),
                   .barrier = in.address(2, in.space()),
                   .value = bind_elements(in, 1, Use::kRead)};
  if (kReduces) store.reduce = reduction(reduce_op_of(in), in.type(), ReduceUnit::kSharedAtomic);
  in.emit(async_store, store);
}

std::uint64_t in_block(unsigned rank, std::uint64_t address) {
  return kSharedWindow + shared_address(rank, shared_offset(address));
}

Transfer redirected(Transfer transfer, Block& block, unsigned signalled_rank) {
  for (Piece& piece : transfer.pieces) {
    piece.to = {&block.shared()[shared_offset(piece.to.address)],
                in_block(block.rank(), piece.to.address)};
  }
  transfer.signal->barrier = in_block(signalled_rank, transfer.signal->barrier);
  return transfer;
}

void check_group(const Warp& warp, const Op& op, unsigned lane, const Transfer& transfer,
                 unsigned group_blocks) {
  if (group_blocks == 0 || transfer.pieces.empty()) return;
  const unsigned receiver = shared_rank(transfer.pieces.front().to.address);
  const unsigned signalled = shared_rank(transfer.signal->barrier);
  if (receiver / group_blocks == signalled / group_blocks) return;
  warp.fault(FindingKind::kMbarrier, op, lane_bit(lane),
             fmt::format("a copy into block {} of the cluster names an mbarrier in block {}, but "
                         "it must be in the same block, or with .cta_group::2 in the same pair",
                         receiver, signalled));
}

}  // namespace

void require_multicast_blocks(const Warp& warp, const Op& op, unsigned lane, LaneMask mask) {
  if (mask >> warp.cluster().size() == 0) return;
  warp.fault(
      FindingKind::kOutOfBounds, op, lane_bit(lane),
      fmt::format("the multicast mask {:#x} names a block that a cluster of {} does not have", mask,
                  warp.cluster().size()));
}

LaneMask issue_to_global(Warp& warp, const Op& op, unsigned lane, LaneMask lanes,
                         Transfer transfer) {
  LaneMask alike = transfer.reduces ? lane_bit(lane) : lanes;
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  for (std::size_t i = 0; i < uses.size(); ++i) {
    for (unsigned word = 0; word * 32 < uses[i].bits; ++word) {
      const std::uint32_t* row = warp.row(op.slots[i] + word * warp.width());
      for (const unsigned other : EachLane(alike)) {
        if (row[other] != row[lane]) alike &= ~lane_bit(other);
      }
    }
  }
  transfer.queue = GroupQueue::kBulk;
  issue(warp, op, alike, std::move(transfer));
  return alike;
}

void issue_to_shared(Warp& warp, const Op& op, unsigned lane, Transfer transfer,
                     const Delivery& delivery) {
  const std::optional<std::uint32_t>& multicast_mask = delivery.multicast_mask;
  transfer.signal = Signal{locate_mbarrier(warp, op, lane, delivery.barrier, delivery.space)};
  for (const Piece& piece : transfer.pieces) transfer.signal->bytes += piece.bytes;
  if (!multicast_mask) {
    check_group(warp, op, lane, transfer, delivery.group_blocks);
    return issue(warp, op, lane_bit(lane), std::move(transfer));
  }

  Cluster& cluster = warp.cluster();
  require_multicast_blocks(warp, op, lane, *multicast_mask);
  const unsigned group = std::max(delivery.group_blocks, 1U);
  for (const unsigned rank : EachLane(*multicast_mask)) {
    const unsigned signalled = rank - rank % group + shared_rank(transfer.signal->barrier) % group;
    if (signalled >= cluster.size()) {
      warp.fault(FindingKind::kOutOfBounds, op, lane_bit(lane),
                 fmt::format("the copy into block {} signals its peer, which a cluster of {} does "
                             "not have",
                             rank, cluster.size()));
    }
    issue(warp, op, lane_bit(lane), redirected(transfer, cluster.block(rank), signalled));
  }
}

Forms bulk_copy_forms() {
  constexpr Traits kStoresAsync{.effect = Effect::kStores, .routes = [](const Op& op) {
                                  return op.detail<AsyncStore>().value.routes();
                                }};
  const std::string signalled = " mbarrier::complete_tx::bytes";
  const std::string hint = " {L2::cache_hint}";
  const std::string to_peer = " shared::cluster shared::cta" + signalled;
  const std::string to_global = " global shared::cta bulk_group" + hint;
  const std::string st_async =
      "st.async {weak|cluster} {shared|shared::cta|shared::cluster}" + signalled;
  Forms forms{
      {"cp.async.bulk shared::cta global" + signalled + hint, kSm90, decode_bulk_copy, kBulkCopy},
      {"cp.async.bulk shared::cluster global" + signalled + " {multicast::cluster}" + hint, kSm90,
       decode_bulk_copy, kBulkCopy},
      {"cp.async.bulk" + to_peer, kSm90, decode_bulk_copy, kBulkCopy},
      {"cp.async.bulk" + to_global, kSm90, decode_bulk_copy, kBulkCopy},
      {"cp.async.bulk" + to_global + " cp_mask", kSm100, decode_bulk_copy, kBulkCopy},
      {st_async + " {v2|v4} b32|u32|s32|f32", kSm90, decode_async_store<false>, kStoresAsync},
      {st_async + " {v2} b64|u64|s64|f64", kSm90, decode_async_store<false>, kStoresAsync},
  };
  const std::string red_async =
      "red.async relaxed cluster {shared::cluster} {mbarrier::complete_tx::bytes}";
  forms.push_back({red_async + " add s64", kSm90, decode_async_store<true>, kStoresAsync});
  const std::string reduce_to_peer = "cp.reduce.async.bulk" + to_peer;
  for (const char* operation :
       {" add u32|s32|u64", " min|max u32|s32", " inc|dec u32", " and|or|xor b32"}) {
    forms.push_back({reduce_to_peer + operation, kSm90, decode_bulk_copy, kBulkCopy});
    forms.push_back({red_async + operation, kSm90, decode_async_store<true>, kStoresAsync});
  }
  const std::string reduce_to_global = "cp.reduce.async.bulk" + to_global;
  for (const char* operation :
       {" add u32|s32|u64|f32|f64", " add noftz f16|bf16", " min|max u32|s32|u64|s64|f16|bf16",
        " inc|dec u32", " and|or|xor b32|b64"}) {
    forms.push_back({reduce_to_global + operation, kSm90, decode_bulk_copy, kBulkCopy});
  }
  return forms;
}

}  // namespace gpusim::ptx

// cp.async, and the commit groups of both it and the bulk copies.
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "sim/core/machine/mbarrier.h"
#include "sim/core/machine/places.h"
#include "sim/core/machine/transfer.h"
#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {
namespace {

constexpr unsigned kSourceSizeSlot = 2;

struct Copy {
  AddressOperand to;
  AddressOperand from;
  std::uint32_t bytes = 0;
  bool by_predicate = false;  // ignore-src in place of src-size
  LaneMask ignore_flip = 0;
};

std::uint32_t source_bytes(Warp& warp, const Op& op, const Copy& copy, unsigned lane) {
  if (copy.by_predicate) {
    return has_lane(warp.predicate(op.slots[kSourceSizeSlot]) ^ copy.ignore_flip, lane)
               ? 0
               : copy.bytes;
  }
  const auto bytes = operand<std::uint32_t>(warp, op, kSourceSizeSlot, lane);
  if (bytes > copy.bytes) {
    warp.fault(FindingKind::kOutOfBounds, op, lane_bit(lane),
               fmt::format("src-size is {}, more than the copy's {} bytes", bytes, copy.bytes));
  }
  return bytes;
}

void cp_async(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& copy = op.detail<Copy>();
  std::array<std::uint32_t, kWarpSize> sizes;
  LaneMask whole = 0;
  for (const unsigned lane : EachLane(lanes)) {
    sizes[lane] = source_bytes(warp, op, copy, lane);
    if (sizes[lane] == copy.bytes) whole |= lane_bit(lane);
  }
  Request read{Space::kGlobal, AccessKind::kRead, {}, copy.bytes, copy.bytes};
  std::array<Place, kWarpSize> to;
  std::array<Place, kWarpSize> from;
  find_places(warp, op, copy.to.of(warp, op), lanes,
              {Space::kShared, AccessKind::kWrite, {}, copy.bytes, copy.bytes}, to);
  find_places(warp, op, copy.from.of(warp, op), whole, read, from);
  Transfer transfer{.proxy = Proxy::kGeneric, .queue = GroupQueue::kCopy};
  transfer.pieces.reserve(kWarpSize);
  for (const unsigned lane : EachLane(lanes)) {
    read.bytes = sizes[lane];
    if (read.bytes != 0) {
      // Only the bytes that are really read have to exist.
      if (read.bytes != copy.bytes)
        from[lane] = locate(warp, op, lane, copy.from.of(warp, op)[lane], read);
      transfer.pieces.push_back({from[lane], to[lane], read.bytes, lane});
    }
    if (read.bytes != copy.bytes) {
      transfer.pieces.push_back({{}, to[lane] + read.bytes, copy.bytes - read.bytes, lane});
    }
  }
  issue(warp, op, lanes, std::move(transfer));
}

void decode_cp_async(Decoder& in) {
  const std::int64_t bytes = in.immediate(2);
  if (bytes != 16 && (in.has("cg") || (bytes != 4 && bytes != 8))) {
    in.reject("cp.async.ca copies 4, 8 or 16 bytes, and cp.async.cg 16");
  }
  Copy copy{in.address(0, Space::kShared), in.address(1, Space::kGlobal),
            static_cast<std::uint32_t>(bytes)};
  if (in.operands_before_cache_policy() <= 3) {
    in.read_constant(bytes, Type::kU32);
  } else if (in.is_predicate(3)) {
    copy.by_predicate = true;
    copy.ignore_flip = in.read_negatable(3);
  } else {
    in.read(3, Type::kU32);
  }
  in.skip_cache_policy();
  in.emit(cp_async, copy);
}

void commit(Warp& warp, const Op& op, LaneMask lanes) {
  commit_group(warp, op, lanes, op.detail<GroupQueue>());
}

struct Wait {
  GroupQueue queue;
  std::uint32_t allowed_pending;
  Completion completion;
};

void wait_group(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& wait = op.detail<Wait>();
  wait_groups(warp, op, lanes, wait.queue, wait.allowed_pending, wait.completion);
}

void wait_all(Warp& warp, const Op& op, LaneMask lanes) {
  commit_group(warp, op, lanes, GroupQueue::kCopy);
  wait_groups(warp, op, lanes, GroupQueue::kCopy, 0, Completion::kDestinationWritten);
}

GroupQueue queue_of(const Decoder& in) {
  return in.has("bulk") ? GroupQueue::kBulk : GroupQueue::kCopy;
}

void decode_commit(Decoder& in) { in.emit(commit, queue_of(in)); }

void decode_wait_group(Decoder& in) {
  const std::int64_t count = in.immediate(0);
  if (count < 0) in.reject("the number of groups cannot be negative");
  in.emit(wait_group,
          Wait{queue_of(in), static_cast<std::uint32_t>(std::min<std::int64_t>(count, 1 << 30)),
               in.has("read") ? Completion::kSourceRead : Completion::kDestinationWritten});
}

struct DeferredArrival {
  AddressOperand barrier;
  bool counted;  // By the barrier's init; if not, the pending count is raised to make up for it.
};

void arrive_after_copies(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& arrival = op.detail<DeferredArrival>();
  for (const unsigned lane : EachLane(lanes)) {
    const std::uint64_t barrier =
        locate_mbarrier(warp, op, lane, arrival.barrier.of(warp, op)[lane], arrival.barrier.space);
    if (!arrival.counted) {
      apply(warp, op, {.address = barrier, .lanes = lane_bit(lane), .extra_pending = 1});
    }
    issue(
        warp, op, lane_bit(lane),
        {.proxy = Proxy::kGeneric, .signal = Signal{barrier, 0, 1}, .follows = GroupQueue::kCopy});
  }
}

void decode_arrive_after_copies(Decoder& in) {
  in.emit(arrive_after_copies, DeferredArrival{in.address(0, in.space()), in.has("noinc")});
}

}  // namespace

Forms cp_async_forms() {
  Forms forms{
      {"cp.async ca|cg shared|shared::cta global {L2::cache_hint} {L2::64B|L2::128B|L2::256B}",
       kSm80, decode_cp_async},
      {"cp.async.commit_group", kSm80, decode_commit},
      {"cp.async.wait_group", kSm80, decode_wait_group},
      {"cp.async.wait_all", kSm80, [](Decoder& in) { in.emit(wait_all); }},
      {"cp.async.mbarrier.arrive {noinc} {shared|shared::cta} b64", kSm80,
       decode_arrive_after_copies},
      {"cp.async.bulk.commit_group", kSm90, decode_commit},
      {"cp.async.bulk.wait_group {read}", kSm90, decode_wait_group},
  };
  return all_with(kActs, std::move(forms));
}

}  // namespace gpusim::ptx

// Block and cluster barriers, and fences.
#include <fmt/format.h>

#include <string>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/meeting.h"
#include "sim/core/machine/observer.h"
#include "sim/core/machine/page_table.h"
#include "sim/isa/ptx/decoder.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {
namespace {

// A warp arrives as a whole. Returns false while some of its live lanes are still to come.
bool gather_warp(Warp& warp, const Op& op, LaneMask lanes, bool waits, Meeting& meeting) {
  const auto everyone = [](const Op& /*other*/) { return kFullWarp; };
  if (!meet(warp, op, lanes, warp.live(), everyone, meeting)) return false;
  if (waits) {
    warp.block_meeting(meeting.waiting());
    warp.suspend(op, lanes, PathState::kBlocked);
  } else {
    warp.resume(meeting.waiting());
  }
  return true;
}

enum BarrierSlots : unsigned { kNumber, kThreads, kVote, kTally };

struct BarrierForm {
  LaneMask vote_flip = 0;
  decltype(BarrierArrival::deliver) deliver = nullptr;
  bool aligned = false;
};

template <bool kWaits>
void block_barrier(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& form = op.detail<BarrierForm>();
  const auto number = operand<std::uint32_t>(warp, op, kNumber, lowest_lane(lanes));
  const auto threads = operand<std::uint32_t>(warp, op, kThreads, lowest_lane(lanes));
  if (number >= Block::kBarriers || threads % kWarpSize != 0) {
    warp.fault(
        FindingKind::kTrap, op, lanes,
        fmt::format("barrier {} for {} threads: the number must be below {}, and the count a "
                    "multiple of {}",
                    number, threads, Block::kBarriers, kWarpSize));
  }
  Meeting meeting;
  if (!gather_warp(warp, op, lanes, kWaits, meeting)) return;
  BarrierArrival arrival{.barrier = number, .waits = kWaits, .aligned = form.aligned};
  if (threads != 0) arrival.warps = threads / kWarpSize;
  if (form.deliver != nullptr) {
    arrival.deliver = [](Warp& waiter, const Op& at, LaneMask waiting, BarrierVotes votes) {
      const auto deliver = at.detail<BarrierForm>().deliver;
      if (deliver != nullptr) deliver(waiter, at, waiting, votes);
    };
    for (const Party& party : meeting.parties) {
      const LaneMask votes = warp.predicate(party.op->slots[kVote]);
      arrival.votes.yes +=
          lane_count((votes ^ party.op->detail<BarrierForm>().vote_flip) & party.lanes);
    }
    arrival.votes.voters = lane_count(meeting.lanes);
  }
  warp.block().barrier(number).arrive(warp, op, arrival);
}

void deliver_count(Warp& warp, const Op& op, LaneMask lanes, BarrierVotes votes) {
  for (const unsigned lane : EachLane(lanes)) warp.row(op.slots[kTally])[lane] = votes.yes;
}
void deliver_all(Warp& warp, const Op& op, LaneMask lanes, BarrierVotes votes) {
  warp.set_predicate(op.slots[kTally], votes.yes == votes.voters ? lanes : 0, lanes);
}
void deliver_any(Warp& warp, const Op& op, LaneMask lanes, BarrierVotes votes) {
  warp.set_predicate(op.slots[kTally], votes.yes != 0 ? lanes : 0, lanes);
}

// [d,] number [, threads] [, {!}vote]
template <bool kAlwaysAligned>
void decode_block_barrier(Decoder& in) {
  const bool reduces = in.has("red");
  const unsigned first = reduces ? 1 : 0;
  const bool counted = in.has("arrive") || in.operand_count() > (reduces ? 3 : 1);
  BarrierForm form{.aligned = kAlwaysAligned || in.has("aligned")};
  in.read(first, Type::kU32);
  counted ? in.read(first + 1, Type::kU32) : in.read_constant(0, Type::kU32);
  if (reduces) {
    form.vote_flip = in.read_negatable(counted ? 3 : 2);
    form.deliver = in.has("popc") ? deliver_count : in.has("and") ? deliver_all : deliver_any;
    in.write(0, in.type());
  } else {
    in.read_constant(0, Type::kPred);
  }
  in.emit(in.has("arrive") ? block_barrier<false> : block_barrier<true>, form);
}

void cluster_arrive(Warp& warp, const Op& op, LaneMask lanes) {
  Meeting meeting;
  if (!gather_warp(warp, op, lanes, false, meeting)) return;
  warp.cluster().barrier().arrive(
      warp, op,
      {.barrier = BarrierArrival::kCluster, .waits = false, .releases = op.detail<bool>()});
}

void cluster_wait(Warp& warp, const Op& op, LaneMask lanes) {
  Meeting meeting;
  if (gather_warp(warp, op, lanes, true, meeting)) warp.cluster().barrier().wait(warp);
}

// The machine executes one access at a time, so a fence matters only to those who listen.
void fence(Warp& warp, const Op& op, LaneMask lanes) {
  for (Observer* observer : warp.observers()) observer->fenced(warp, op, lanes, op.detail<Fence>());
}

void decode_fence(Decoder& in) {
  Fence effect{.ordering = in.ordering({Semantics::kAcquireRelease, Scope::kSystem}),
               .space = in.space(),
               .only_mbarrier_init = in.has("mbarrier_init")};
  if (in.has("async") || in.has("async::generic")) effect.proxy = Proxy::kAsync;
  if (in.has("tensormap::generic")) effect.proxy = Proxy::kTensorMap;
  if (in.has("sync_restrict::shared::cta")) effect.space = Space::kShared;
  if (in.has("sync_restrict::shared::cluster")) effect.space = Space::kClusterShared;
  in.emit(fence, effect);
}

void decode_membar(Decoder& in) {
  in.emit(fence, Fence{in.ordering({Semantics::kSc, Scope::kDevice})});
}

struct TensorMapAcquire {
  AddressOperand map;
  Ordering ordering;
};

void acquire_tensor_map(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& acquire = op.detail<TensorMapAcquire>();
  for (Observer* observer : warp.observers()) {
    for (const unsigned lane : EachLane(lanes)) {
      const std::uint64_t map =
          translate(warp.cluster().launch().memory, acquire.map.of(warp, op)[lane]).address;
      observer->fenced(warp, op, lane_bit(lane),
                       {acquire.ordering, Proxy::kTensorMap, Space::kGeneric, map});
    }
  }
}

void decode_acquire_tensor_map(Decoder& in) {
  if (in.immediate(1) != 128) in.reject("a tensor map has 128 bytes");
  in.emit(acquire_tensor_map, TensorMapAcquire{in.address(0, Space::kGeneric), in.ordering({})});
}

}  // namespace

Forms barrier_forms() {
  const std::string scope = " cta|cluster@90|gpu|sys";
  const std::string async_spaces = " {global|shared::cta|shared::cluster}";
  Forms forms{
      {"bar {cta} sync|arrive", kSm75, decode_block_barrier<true>},
      {"bar {cta} red popc u32", kSm75, decode_block_barrier<true>},
      {"bar {cta} red and|or pred", kSm75, decode_block_barrier<true>},
      {"barrier {cta} sync|arrive {aligned}", kSm75, decode_block_barrier<false>},
      {"barrier {cta} red popc {aligned} u32", kSm75, decode_block_barrier<false>},
      {"barrier {cta} red and|or {aligned} pred", kSm75, decode_block_barrier<false>},
      {"barrier.cluster.arrive {release|relaxed} {aligned}", kSm90,
       [](Decoder& in) { in.emit(cluster_arrive, !in.has("relaxed")); }},
      {"barrier.cluster.wait {acquire} {aligned}", kSm90,
       [](Decoder& in) { in.emit(cluster_wait); }},
      {"membar cta|gl|sys", kSm75, decode_membar},
      {"membar.proxy alias", kSm75, [](Decoder& in) { in.emit_no_effect(); }},
      // The manual asks for sm_90 with .acquire and .release, but ptxas does not.
      {"fence {sc|acq_rel|acquire|release}" + scope, kSm75, decode_fence},
      {"fence acquire sync_restrict::shared::cluster cluster", kSm90, decode_fence},
      {"fence release sync_restrict::shared::cta cluster", kSm90, decode_fence},
      {"fence mbarrier_init release cluster", kSm90, decode_fence},
      // ptxas makes an ordinary fence of it, so the checks ask no more of aliases than of one
      // address.
      {"fence.proxy alias", kSm75, [](Decoder& in) { in.emit_no_effect(); }},
      {"fence.proxy async" + async_spaces, kSm90, decode_fence},
      {"fence.proxy async::generic acquire sync_restrict::shared::cluster cluster", kSm90,
       decode_fence},
      {"fence.proxy async::generic release sync_restrict::shared::cta cluster", kSm90,
       decode_fence},
      {"fence.proxy tensormap::generic release" + scope, kSm90, decode_fence},
      {"fence.proxy tensormap::generic acquire" + scope, kSm90, decode_acquire_tensor_map},
  };
  return all_with(kActs, std::move(forms));
}

}  // namespace gpusim::ptx

#include "sim/isa/amd/instructions/lds_barrier.h"
#include "sim/core/machine/access_memory.h"

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/isa/amd/instructions/address.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/wait.h"

namespace gpusim::amd {
namespace {

/// The pending count has the low bits, the phase the rest of that dword, and the reload value
/// 47:32.
constexpr std::uint32_t kPendingMask = (1U << 29) - 1;
constexpr Request kUpdate{
    Space::kShared, AccessKind::kAtomic, {Semantics::kRelaxed, Scope::kBlock}, 8, 8};

struct Arrival {
  AddressOperands address;
  Slot counts = 0;
  Slot result = 0;
};

/// Returns the barrier as it was. Going below zero borrows from the phase.
std::uint64_t arrive(Warp& warp, const Op& op, const Access& access, unsigned lane,
                     std::uint32_t count) {
  const auto old = load_as<std::uint64_t>(access.host(lane));
  const std::uint32_t pending = old & kPendingMask;
  if (count > pending + 1) {
    warn_unverified(warp, op, lane_bit(lane),
                    "arrivals beyond those that an LDS barrier's phase needs are lost");
  }
  const std::uint32_t reloaded = ((old - pending - 1) & ~kPendingMask) | (old >> 32 & 0xFFFF);
  store_as<std::uint32_t>(access.host(lane), count > pending ? reloaded : old - count);
  warp.cluster().note_write(Space::kShared);
  warp.wrote_strongly(Space::kShared);
  return old;
}

/// The copies land now, which is the earliest that they might. Only values depend on that: the
/// checker holds them to be over for nobody who has neither waited nor seen the arrival.
void arrive_behind(Warp& warp, const Op& op, const LaneAddresses& barriers, LaneMask lanes,
                   WaitQueues wait_queue) {
  land_early(warp, wait_queue);
  announce_fence(warp, op, {Semantics::kRelease, Scope::kBlock}, wait_queue);
  access_memory(warp, op, barriers, lanes, kUpdate, [&](const Access& access) {
    for (const unsigned lane : EachLane(access.lanes)) arrive(warp, op, access, lane, 1);
  });
}

void arrive_behind_loads(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const Addresses at(warp, op, op.detail<const Arrival*>()->address, exec(warp), kUpdate.bytes);
  count_among_copies(warp, op);
  if (at.whole != 0) arrive_behind(warp, op, at.lanes, at.whole, kAsyncLoads);
}

void arrive_and_return(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const Arrival& arrival = *op.detail<const Arrival*>();
  const Addresses at(warp, op, arrival.address, exec(warp), kUpdate.bytes);
  perform(warp, op, at.lanes, at.whole, kUpdate, [&](const Access& access) {
    for (const unsigned lane : EachLane(access.lanes)) {
      const std::uint64_t old = arrive(warp, op, access, lane, warp.row(arrival.counts)[lane]);
      for (const unsigned i : {0, 1}) row(warp, arrival.result, i)[lane] = old >> 32 * i;
    }
  });
}

}  // namespace

void arrive_behind(Warp& warp, const Op& op, std::uint32_t barrier, WaitQueues wait_queue) {
  alignas(64) std::array<std::uint32_t, kMaxLanes> addresses;
  addresses.fill(shared_address(warp.block().rank(), barrier));
  arrive_behind(warp, op, {addresses.data()}, lane_bit(0), wait_queue);
}

Forms lds_barrier_forms() {
  const auto decode_async = [](Decoder& in) {
    in.traits().effect = Effect::kActs;
    in.traits().wait_queues = kAsyncLoads;
    in.emit(arrive_behind_loads, in.keep(Arrival{decode_address(in, 0, 0, kUpdate.bytes)}));
  };
  const auto decode_returning = [](Decoder& in) {
    in.traits().effect = Effect::kActs;
    in.traits().wait_queues = kLds;
    in.emit(arrive_and_return, in.keep(Arrival{decode_address(in, 1, 0, kUpdate.bytes),
                                               in.read_vector(2, 2), in.write_vector(0, 2)}));
  };
  return {{"ds_atomic_async_barrier_arrive_b64", kGfx1250, decode_async},
          {"ds_atomic_barrier_arrive_rtn_b64", kGfx1250, decode_returning}};
}

}  // namespace gpusim::amd

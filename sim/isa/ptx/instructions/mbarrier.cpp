// The mbarrier instructions. The barriers themselves are part of the machine.
#include "sim/core/machine/mbarrier.h"

#include <string>

#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {
namespace {

using ActionKind = MbarrierAction::Kind;

// The address is slot 0.
enum MbarrierSlots : unsigned { kValue = 1, kOutcome };

struct Usage {
  AddressOperand address;
  Ordering ordering;
  ActionKind kind = ActionKind::kUpdate;
  std::uint32_t MbarrierAction::*value = &MbarrierAction::arrivals;  // What the operand counts.
  bool arrives_once = false;
  bool drops = false;
  bool must_not_complete = false;
  bool by_parity = false;
};

MbarrierAction action_for(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& use = op.detail<Usage>();
  const unsigned lane = lowest_lane(lanes);
  return {use.kind,
          locate_mbarrier(warp, op, lane, use.address.of(warp, op)[lane], use.address.space), lanes,
          use.ordering};
}

template <bool kReturnsToken>
void change(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& use = op.detail<Usage>();
  for (const unsigned lane : EachLane(lanes)) {
    MbarrierAction action = action_for(warp, op, lane_bit(lane));
    action.*use.value = operand<std::uint32_t>(warp, op, kValue, lane);
    if (use.arrives_once) action.arrivals = 1;
    if (use.drops) action.dropped = action.arrivals;
    action.must_not_complete = use.must_not_complete;
    const std::uint64_t token = apply(warp, op, action);
    if (kReturnsToken) write_lane(warp.row(op.slots[kOutcome]), lane, token);
  }
}

/// Those of `lanes` that have the first one's barrier, and its word in `values`.
LaneMask lanes_alike(const LaneAddresses& addresses, const std::uint32_t* values, LaneMask lanes) {
  const LaneMask group = lanes_like_first(values, lanes_like_first(addresses.low, lanes));
  return addresses.high != nullptr ? lanes_like_first(addresses.high, group) : group;
}

// Lanes that give one barrier the same count make a single store.
void init(Warp& warp, const Op& op, LaneMask lanes) {
  const LaneAddresses addresses = op.detail<Usage>().address.of(warp, op);
  const std::uint32_t* counts = warp.row(op.slots[kValue]);
  for (LaneMask group = 0; lanes != 0; lanes &= ~group) {
    group = lanes_alike(addresses, counts, lanes);
    MbarrierAction action = action_for(warp, op, group);
    action.arrivals = counts[lowest_lane(group)];
    apply(warp, op, action);
  }
}

void wait(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& use = op.detail<Usage>();
  const LaneAddresses addresses = use.address.of(warp, op);
  // A token's phase is in its upper word.
  const std::uint32_t* phases = warp.row(op.slots[kValue]) + (use.by_parity ? 0 : kWarpSize);
  for (LaneMask group = 0; lanes != 0; lanes &= ~group) {
    group = lanes_alike(addresses, phases, lanes);
    MbarrierAction action = action_for(warp, op, group);
    const std::uint64_t phase = phases[lowest_lane(group)];
    action.parity = use.by_parity ? phase % 2 : Mbarrier::parity_of(phase << 32);
    warp.set_predicate(op.slots[kOutcome], test(warp, op, action) ? group : 0, group);
  }
}

Usage bind_barrier(Decoder& in, unsigned position, ActionKind kind, Semantics implied) {
  return {in.address(position, in.space()), in.ordering({implied, Scope::kBlock}), kind};
}

void decode_init(Decoder& in) {
  const Usage use = bind_barrier(
      in, 0, in.has("init") ? ActionKind::kInit : ActionKind::kInvalidate, Semantics::kWeak);
  in.has("init") ? in.read(1, Type::kU32) : in.read_constant(0, Type::kU32);
  in.emit(in.has("init") ? init : change<false>, use);
}

void decode_transaction(Decoder& in) {
  Usage use = bind_barrier(in, 0, ActionKind::kUpdate, Semantics::kRelaxed);
  use.value = in.has("expect_tx") ? &MbarrierAction::expect_bytes : &MbarrierAction::deliver_bytes;
  in.read(1, Type::kU32);
  in.emit(change<false>, use);
}

void decode_arrive(Decoder& in) {
  Usage use = bind_barrier(in, 1, ActionKind::kUpdate, Semantics::kRelease);
  use.arrives_once = in.has("expect_tx");
  use.drops = in.has("arrive_drop");
  use.must_not_complete = in.has("noComplete");
  if (use.arrives_once) use.value = &MbarrierAction::expect_bytes;
  const bool counted = use.arrives_once || use.must_not_complete || in.operand_count() > 2;
  if (counted && !use.must_not_complete && !in.target().runs(kSm90)) {
    in.reject("an arrival count without .noComplete needs sm_90");
  }
  counted ? in.read(2, Type::kU32) : in.read_constant(1, Type::kU32);
  in.write(0, Type::kB64);
  in.emit(change<true>, use);
}

void decode_wait(Decoder& in) {
  Usage use = bind_barrier(in, 1, ActionKind::kTest, Semantics::kAcquire);
  use.by_parity = in.has("parity");
  in.read(2, use.by_parity ? Type::kU32 : Type::kB64);
  in.write(0, Type::kPred);
  if (in.has("try_wait") && in.operand_count() > 3) in.read(3, Type::kU32);  // A time limit.
  in.emit(wait, use);
}

void pending_count(Warp& warp, const Op& op, LaneMask lanes) {
  for (const unsigned lane : EachLane(lanes)) {
    warp.row(op.slots[0])[lane] = Mbarrier::pending_of(operand<std::uint64_t>(warp, op, 1, lane));
  }
}

void decode_pending_count(Decoder& in) {
  in.write(0, Type::kU32);
  in.read(1, Type::kB64);
  in.emit(pending_count);
}

}  // namespace

Forms mbarrier_forms() {
  const std::string own = " {shared|shared::cta} b64";
  const std::string any = " {cta|cluster@90} {shared|shared::cta|shared::cluster@90} b64";
  Forms forms{
      {"mbarrier init|inval" + own, kSm80, decode_init},
      {"mbarrier expect_tx|complete_tx {relaxed}" + any, kSm90, decode_transaction},
      {"mbarrier arrive|arrive_drop {expect_tx@90} {release|relaxed@90}" + any, kSm80,
       decode_arrive},
      {"mbarrier arrive|arrive_drop noComplete {release} {cta}" + own, kSm80, decode_arrive},
      {"mbarrier test_wait|try_wait@90 {parity} {acquire|relaxed@90} {cta|cluster@90}" + own, kSm80,
       decode_wait},
      {"mbarrier pending_count b64", kSm80, decode_pending_count},
  };
  return all_with(kActs, std::move(forms));
}

}  // namespace gpusim::ptx

// The workgroup's barrier, and gfx1250's named barriers and cluster barrier. On gfx1250 a wave
// signals first, and waits later.
#include <algorithm>
#include <bit>
#include <utility>

#include "sim/core/machine/cluster.h"
#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/instructions/families.h"

namespace gpusim::amd {
namespace {

constexpr int kWorkgroupBarrier = -1;
constexpr int kClusterBarrier = -3;

void arrive_and_wait(Warp& warp, const Op& op, LaneMask lanes) {
  warp.suspend(op, lanes, PathState::kBlocked);
  warp.block().barrier(0).arrive(warp, op, {});
}

struct WorkgroupSignal {
  /// One that is followed at once by its wait does that too, which is quicker to check.
  bool waits;
  bool tells_if_first;
};

bool is_first_to_signal(const Warp& warp) {
  const std::span<const Warp> waves = warp.block().warps();
  return std::none_of(waves.begin(), waves.end(), [&](const Warp& other) {
    return scalar(other, kSignals) > scalar(warp, kSignals);
  });
}

void signal_workgroup(Warp& warp, const Op& op, LaneMask lanes) {
  const auto [waits, tells_if_first] = op.detail<WorkgroupSignal>();
  if (tells_if_first && warp.block().warps().size() > 1)
    scalar(warp, kScc) = is_first_to_signal(warp);
  ++scalar(warp, kSignals);
  scalar(warp, kSignalled) |= 1;
  if (waits) return arrive_and_wait(warp, op, lanes);
  warp.block().barrier(0).arrive(warp, op, {.waits = false});
}

/// Returns false if the wave has not signalled that barrier.
bool await_signals(Warp& warp, const Op& op, LaneMask lanes, unsigned number) {
  if (!has_lane(scalar(warp, kSignalled), number)) return false;
  scalar(warp, kSignalled) &= ~lane_bit(number);
  warp.suspend(op, lanes, PathState::kBlocked);
  warp.block().barrier(number).wait(warp, number);
  return true;
}

void await_workgroup(Warp& warp, const Op& op, LaneMask lanes) {
  if (await_signals(warp, op, lanes, 0)) return;
  warp.fault(FindingKind::kDeadlock, op, lanes,
             "the wave waits at a barrier that it has not signalled");
}

/// This barrier counts workgroups: one wave speaks for the others, and publishes only what it
/// knows.
void signal_cluster(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  if (warp.cluster().size() == 1) return;
  ClusterBarrier& barrier = warp.cluster().barrier();
  BarrierArrival arrival{.barrier = BarrierArrival::kCluster, .waits = false};
  barrier.arrive(warp, op, arrival);
  arrival.releases = false;
  for (Warp& other : warp.block().warps()) {
    if (&other != &warp && other.live() != 0) barrier.arrive(other, op, arrival);
  }
}

void await_cluster(Warp& warp, const Op& op, LaneMask lanes) {
  if (warp.cluster().size() == 1) return;
  warp.suspend(op, lanes, PathState::kBlocked);
  warp.cluster().barrier().wait(warp);
}

/// A named barrier, as M0 or a constant gives it. Number 0 is none.
class NamedBarrier {
 public:
  NamedBarrier(Warp& warp, const Op& op, std::uint32_t operand)
      : warp_(warp), op_(op), number_(operand & 31) {
    if (number_ >= Block::kBarriers) warp.unsupported(op, "more than 15 named barriers");
    counts_ = std::bit_cast<Counts>(word());
    if (const std::uint8_t members = operand >> 16 & 127; members != 0) counts_.members = members;
  }

  void initialize() {
    if (counts_.arrivals != 0) warp_.unsupported(op_, "s_barrier_init of a barrier that is in use");
    word() = std::bit_cast<std::uint32_t>(counts_);
  }

  void signal() {
    if (number_ == 0) return;
    scalar(warp_, kSignalled) |= lane_bit(number_);
    arrive(false);
  }

  /// Returns whether no member is left.
  bool leave() {
    if (number_ != 0) arrive(true);
    return number_ != 0 && counts_.members == 0;
  }

 private:
  /// Whoever leaves counts as an arrival in the present phase, and is not expected in later ones.
  struct Counts {
    std::uint8_t members;
    std::uint8_t leavers;
    std::uint16_t arrivals;
  };

  std::uint32_t& word() const { return scalar(warp_.block().warps()[0], kNamedBarriers + number_); }

  void arrive(bool leaves) {
    if (counts_.members == 0) {
      warp_.fault(FindingKind::kDeadlock, op_, warp_.live(),
                  "named barrier " + std::to_string(number_) +
                      " has no members: give their number to s_barrier_init, or with the signal");
    }
    const std::uint32_t expected = counts_.members + counts_.leavers;
    counts_.members -= leaves;
    counts_.leavers += leaves;
    if (++counts_.arrivals >= expected) counts_ = {counts_.members};
    word() = std::bit_cast<std::uint32_t>(counts_);
    warp_.block().barrier(number_).arrive(
        warp_, op_, {.barrier = number_, .warps = expected, .waits = false, .releases = !leaves});
  }

  Warp& warp_;
  const Op& op_;
  unsigned number_;
  Counts counts_;
};

NamedBarrier named_by(Warp& warp, const Op& op) {
  return {warp, op, scalar(warp, op.detail<Slot>())};
}

void init_named(Warp& warp, const Op& op, LaneMask /*lanes*/) { named_by(warp, op).initialize(); }
void signal_named(Warp& warp, const Op& op, LaneMask /*lanes*/) { named_by(warp, op).signal(); }

void join_named(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  scalar(warp, kJoined) = scalar(warp, op.detail<Slot>()) & 31;
}

void leave_named(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  scalar(warp, kScc) = NamedBarrier(warp, op, std::exchange(scalar(warp, kJoined), 0)).leave();
}

/// Whatever number it is given, it waits at the barrier that the wave has joined.
void await_named(Warp& warp, const Op& op, LaneMask lanes) {
  const unsigned joined = scalar(warp, kJoined);
  if (joined != 0 && !await_signals(warp, op, lanes, joined))
    warp.unsupported(op, "a wait at a named barrier that the wave has not signalled");
}

/// Any named barrier gives a number from 0 up.
int barrier_of(const Instruction& instruction, const Decoder& in) {
  if (instruction.operands.empty() || instruction.operands[0] == "m0") return 0;
  return static_cast<std::int16_t>(in.evaluate(instruction.operands[0]));
}

void decode_signal(Decoder& in) {
  const Slot operand = in.read_scalar(0);
  const int barrier = barrier_of(in.instruction(), in);
  const bool tells_if_first = in.name().ends_with("isfirst");
  if (barrier == kWorkgroupBarrier) {
    const std::vector<Instruction>& all = in.program().image.assembly().instructions;
    const std::size_t next = in.index() + 1;
    const bool waits = next < all.size() && all[next].mnemonic == "s_barrier_wait" &&
                       barrier_of(all[next], in) == kWorkgroupBarrier;
    return in.emit(signal_workgroup, WorkgroupSignal{waits, tells_if_first});
  }
  if (tells_if_first || (barrier < 0 && barrier != kClusterBarrier))
    Decoder::unsupported(std::string(in.instruction().text));
  in.emit(barrier == kClusterBarrier ? signal_cluster : signal_named, operand);
}

void decode_barrier_wait(Decoder& in) {
  const auto barrier = static_cast<std::int16_t>(in.immediate(0));
  if (barrier >= 0) return in.emit(await_named);
  if (barrier != kWorkgroupBarrier && barrier != kClusterBarrier)
    Decoder::unsupported("the trap handler's barriers");
  in.emit(barrier == kClusterBarrier ? await_cluster : await_workgroup);
}

}  // namespace

Forms barrier_forms() {
  Forms forms{
      {"s_barrier", kGfx9, [](Decoder& in) { in.emit(arrive_and_wait); }},
      {"s_barrier_signal|s_barrier_signal_isfirst", kGfx1250, decode_signal},
      {"s_barrier_wait", kGfx1250, decode_barrier_wait},
      {"s_barrier_init", kGfx1250, [](Decoder& in) { in.emit(init_named, in.read_scalar(0)); }},
      {"s_barrier_join", kGfx1250, [](Decoder& in) { in.emit(join_named, in.read_scalar(0)); }},
      {"s_barrier_leave", kGfx1250,
       [](Decoder& in) {
         in.ignore_arguments();
         in.emit(leave_named);
       }},
  };
  for (Form& form : forms) {
    form.decode = [decode = form.decode](Decoder& in) {
      in.traits().effect = Effect::kActs;
      decode(in);
    };
  }
  return forms;
}

}  // namespace gpusim::amd

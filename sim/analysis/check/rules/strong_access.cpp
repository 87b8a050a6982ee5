#include "sim/analysis/check/rules/strong_access.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cstring>

#include "sim/analysis/check/access/under_way.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

bool stores_zeros(const Request& request, const Access& access) {
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::byte* bytes = access.host(lane);
    if (std::count(bytes, bytes + request.bytes, std::byte{0}) != request.bytes) return false;
  }
  return true;
}

// In global memory, an atomic whose result steers is a ticket, and is over before its block goes
// on.
bool accumulates(const Kernel& kernel, const Op& atomic, Pc receiver, bool in_shared) {
  const Traits& traits = kernel.traits_of(atomic);
  if (traits.overwrites || traits.guess >= 0) return false;
  if (!returns_a_value(kernel, atomic)) return true;
  const CodeGraph& graph = CodeGraph::of(kernel);
  return !kernel.hardware.lockstep &&
         !(in_shared ? graph.is_poll(receiver) : graph.steers(receiver));
}

// Whether an atomic adds nothing, or swaps in zero.
bool has_only_zero_operands(const Warp& warp, const Op& op, LaneMask lanes) {
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (!uses[i].reads || uses[i].is_address || uses[i].is_scalar) continue;
    for (unsigned row = 0; 32 * row < uses[i].bits; ++row) {
      for (const unsigned lane : EachLane(lanes)) {
        if (warp.row(op.slots[i])[row * warp.width() + lane] != 0) return false;
      }
    }
  }
  return true;
}

bool lanes_collide(const Warp& warp, const Record& store) {
  if (!store.shape->lanes_overlap()) return false;
  for (const unsigned lane : EachLane(store.lanes)) {
    const std::uint64_t address = store.base + store.shape->offset(lane);
    const LaneMask rivals = store.lanes_touching(address / kWordBytes, 1 << address % kWordBytes);
    if (!store_alike(warp, *store.op, lane, lowest_lane(rivals))) return true;
  }
  return false;
}

std::span<const std::uint32_t> calls_of(const Warp& warp, const Access& access) {
  const std::span<const std::vector<std::uint32_t>> all = warp.stacks().all_calls();
  const unsigned lane = lowest_lane(access.lanes);
  return lane < all.size() ? std::span(all[lane]) : std::span<const std::uint32_t>();
}

Pc receiver_of(const Warp& warp, const Op& op, const Access& access) {
  const Pc pc = warp.kernel().pc_of(op);
  const std::span<const std::uint32_t> calls = calls_of(warp, access);
  return calls.empty() ? pc : CodeGraph::of(warp.kernel()).receiver(pc, calls);
}

// What follows from the code alone.
void describe_form(Record& record, const Warp& warp, const Request& request, const Access& access) {
  const Kernel& kernel = warp.kernel();
  record.scope = std::min(request.ordering.scope, Scope::kDevice);
  record.is_system = request.ordering.scope == Scope::kSystem;
  record.relaxed_data =
      request.ordering.semantics == Semantics::kRelaxed &&
      (record.writes() || !CodeGraph::of(kernel).is_poll(kernel.pc_of(*record.op)));
  record.accumulates = request.kind == AccessKind::kAtomic &&
                       accumulates(kernel, *record.op, receiver_of(warp, *record.op, access),
                                   access.space == Space::kShared);
}

}  // namespace

bool store_alike(const Warp& warp, const Op& op, unsigned one, unsigned other) {
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const std::uint32_t* row = warp.row(op.slots[i]);
    for (unsigned done = 0; !uses[i].is_address && !uses[i].is_scalar && done < uses[i].bits;
         done += 32, row += warp.width()) {
      if ((row[one] ^ row[other]) >> uses[i].first_bit
                                         << (32 - std::min(uses[i].bits - done, 32U)) !=
          0)
        return false;
    }
  }
  return true;
}

bool changes_nothing(const Overwritten& old, const Request& request, const Access& access) {
  for (const unsigned lane : EachLane(access.lanes)) {
    if (std::memcmp(old.bytes.data() + lane * request.bytes, access.host(lane), request.bytes) != 0)
      return false;
  }
  return true;
}

Record summary_of(const Warp& warp, const Op& op, const Request& request, const Access& access) {
  Record record{.op = &op, .kind = request.kind};
  describe_form(record, warp, request, access);
  record.resets =
      request.kind == AccessKind::kWrite && record.relaxed_data && stores_zeros(request, access);
  return record;
}

bool may_collect(const Warp& warp, const Op& op, LaneMask lanes) {
  return !warp.kernel().hardware.lockstep && returns_a_value(warp.kernel(), op) &&
         has_only_zero_operands(warp, op, lanes);
}

void StrongAccess::describe(Record& record, ClusterOrder& cluster) const {
  const Kernel& kernel = warp.kernel();
  const WarpOrder& order = cluster.of(warp);
  describe_form(record, warp, request, access);
  if (const std::span<const std::uint32_t> stack = calls_of(warp, access); !stack.empty())
    record.signs.callers =
        static_cast<std::uint32_t>(boost::hash_range(stack.begin(), stack.end()));
  // In lockstep code any strong write may be a release, unless it is known to be a volatile one.
  record.follows_fence = kernel.hardware.lockstep
                             ? !kernel.traits_of(*record.op).is_volatile || order.has_fenced
                             : order.follows_fence(access.lanes);
  if (request.kind == AccessKind::kAtomic) {
    describe_atomic(record, cluster);
  } else if (record.relaxed_data) {
    record.writes() ? describe_store(record) : describe_load(record, cluster);
  }
  if (record.observes()) note_flag(record, cluster);
}

void StrongAccess::describe_load(Record& record, const ClusterOrder& cluster) const {
  const Kernel& kernel = warp.kernel();
  const std::uint64_t met_at = cluster.met_at[record.rank];
  record.signs.follows_flag = follows_flag(record, cluster);
  // In lockstep code any other strong load may be an acquire.
  const bool is_relaxed = !kernel.hardware.lockstep || kernel.traits_of(*record.op).is_volatile;
  record.signs.takes_value =
      is_relaxed &&
      (in_shared() || record.signs.follows_flag || cluster.of(record.warp).epoch() > 1) &&
      !CodeGraph::of(kernel).is_only_compared(kernel.pc_of(*record.op));
  const History writes = histories.writes(history);
  const std::span<const Run> runs = record.shape->runs();
  if (writes == 0 || runs.size() != 1 ||
      runs[0].count * kWordBytes > request.bytes + kWordBytes - 1)
    return;
  const Record& newest = histories.record(histories[writes].record);
  record.signs.sees_news = newest.home() != record.home() || newest.serial > met_at;
}

void StrongAccess::describe_store(Record& record) const {
  record.resets =
      !record.follows_fence && ((in_shared() && history == 0) || stores_zeros(request, access));
  record.signs.changes_nothing = changes_nothing(overwritten, request, access);
  record.signs.collides = !warp.kernel().hardware.lockstep && lanes_collide(warp, record);
}

void StrongAccess::describe_atomic(Record& record, const ClusterOrder& cluster) const {
  const Kernel& kernel = warp.kernel();
  const Pc receiver = receiver_of(warp, *record.op, access);
  record.signs.adds_blindly =
      record.accumulates && (!in_shared() || !CodeGraph::of(kernel).steers(receiver));
  record.signs.collects = record.relaxed_data && !cluster.flags_heard.empty() &&
                          may_collect(warp, *record.op, access.lanes) &&
                          !CodeGraph::of(kernel).is_poll(receiver) && follows_flag(record, cluster);
}

bool StrongAccess::follows_flag(const Record& record, const ClusterOrder& cluster) const {
  const Kernel& kernel = warp.kernel();
  return std::ranges::any_of(cluster.flags_heard, [&](const auto& entry) {
    const WarpOrder::Flag& flag = entry.second;
    return entry.first != record.place_in_code() && flag.address != record.base &&
           CodeGraph::of(kernel).is_awaited(flag.receiver);
  });
}

void StrongAccess::note_flag(const Record& record, ClusterOrder& cluster) const {
  WarpOrder& order = cluster.of(warp);
  for (History at = histories[history].writes; at != 0; at = histories[at].next) {
    const Record& write = histories.record(histories[at].record);
    if (!write.scope || (write.home() == order.home() && write.warp == order.actor())) continue;
    order.last_flag = {record.op,    write.op,
                       write.home(), write.serial,
                       write.warp,   write.signs.callers,
                       record.base,  receiver_of(warp, *record.op, access)};
    cluster.flags_heard[record.place_in_code()] = order.last_flag;
    return;
  }
}

}  // namespace gpusim::check

#include "sim/analysis/check/rules/race_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "sim/analysis/check/access/under_way.h"
#include "sim/analysis/check/rules/mbarrier_counts.h"
#include "sim/analysis/check/rules/strong_access.h"
#include "sim/core/machine/code_graph.h"
#include "sim/core/machine/describe.h"

namespace gpusim::check {
namespace {

// Whether what a thread does next can depend on the result of `op`.
bool steers(const Warp& warp, const Op& op) {
  const Kernel& kernel = warp.kernel();
  // Hand-written launches need not spell out a loop, and lockstep code reuses its registers.
  return warp.cluster().launch().config.hand_written || kernel.hardware.lockstep ||
         CodeGraph::of(kernel).steers(kernel.pc_of(op));
}

}  // namespace

RaceCheck::ClusterState::ClusterState(const Cluster& cluster, bool is_replay)
    : order(cluster),
      shared(cluster.size(), std::vector<History>(cluster.launch().shared_end / kWordBytes + 1)),
      tensor(cluster.launch().kernel.tensor_blocks != 0 ? cluster.size() : 0),
      deferred(!is_replay && cluster.size() == 1 && !cluster.launch().kernel.has_async_writes) {}

void RaceCheck::cluster_started(const Cluster& cluster) {
  const auto& state = clusters_[&cluster] =
      std::make_unique<ClusterState>(cluster, races_.is_replay());
  latest_cluster_ = nullptr;
  resident_.insert(state->order.id());
  shadow_.reachable().insert(state->order.id());
}

void RaceCheck::cluster_finished(const Cluster& cluster) {
  const ClusterState& state = state_of(cluster);
  state.exits.finish(findings_, cluster, state.order);
  for (const std::vector<History>& words : state.shared) shadow_.forget(words);
  for (const std::vector<History>& words : state.tensor) shadow_.forget(words);
  resident_.erase(state.order.id());
  if (!state.released_to_device) shadow_.reachable().erase(state.order.id());
  clusters_.erase(&cluster);
  latest_cluster_ = nullptr;
}

void RaceCheck::barrier_completed(const Block& block, unsigned barrier) {
  ClusterState& state = state_of(block.cluster());
  if (!state.order.complete_barrier(block, barrier)) return;
  state.deferred.whole_block_met();
  state.order.met_at[block.rank()] = serial_;
}

ShadowRegion RaceCheck::shared_region(ClusterState& state, const Warp& warp,
                                      std::uint64_t address) {
  const unsigned rank = shared_rank(address);
  const ShadowRegion region{state.shared[rank].data(), kSharedWindow + shared_address(rank, 0),
                            warp.cluster().block(rank).shared().data()};
  state.deferred.close([&](const DeferredReads::Read& read) {
    const RecordId id = access_record(state, *read.warp, *read.op, AccessKind::kRead,
                                      {read.base, read.shape.get()});
    --serial_;  // The read has its number, and a replay must count alike.
    shadow_.histories().record(id).serial = read.serial;
    shadow_.histories().record(id).done.epoch = read.epoch;
    shadow_.remember(*read.warp, state.order, id, region);
    shadow_.histories().release_record(id);
  });
  return region;
}

RecordId RaceCheck::access_record(ClusterState& state, const Warp& warp, const Op& op,
                                  AccessKind kind, const Footprint& footprint) {
  const RecordId id = new_record(state, warp, op, footprint.shape->lanes(), kind);
  Record& record = shadow_.histories().record(id);
  record.base = footprint.base;
  record.shape = footprint.shape;
  const Kernel& kernel = warp.kernel();
  record.whole_warp =
      kernel.hardware.lockstep || (!record.writes() && kernel.traits_of(op).collective);
  record.noncoherent = kernel.traits_of(op).is_noncoherent;
  return id;
}

RecordId RaceCheck::new_record(ClusterState& state, const Warp& warp, const Op& op, LaneMask lanes,
                               AccessKind kind) {
  const WarpOrder& order = state.order.of(warp);
  const RecordId id = shadow_.histories().add_record();
  shadow_.histories().record(id) = {.op = &op,
                                    .cluster = state.order.id(),
                                    .serial = ++serial_,
                                    .lanes = lanes,
                                    .done = {order.actor(), order.epoch()},
                                    .warp = static_cast<std::uint16_t>(order.actor()),
                                    .rank = static_cast<std::uint8_t>(order.home().rank),
                                    .kind = kind};
  return id;
}

void RaceCheck::count_in_wait_queue(ClusterState& state, const Warp& warp, Record& record,
                                    WaitQueues wait_queue) {
  if (wait_queue == 0) return;
  record.wait_queue = wait_queue;
  record.whole_warp = true;
  record.issue_epoch = state.order.of(warp).epoch();
  record.done = state.order.counters(warp).note_access(wait_queue);
}

void RaceCheck::note_shared_user(ClusterState& state, const Warp& warp, std::uint64_t address,
                                 const Record& record) {
  if (shared_rank(address) == record.rank) return;
  state.exits.check_started(findings_, warp, state.order, shared_rank(address), record);
  if (!record.asynchronous) state.exits.note(shared_rank(address), record);
  if (record.role == Role::kData && record.proxy == Proxy::kGeneric)
    state.order.visited_blocks |= lane_bit(shared_rank(address));
}

void RaceCheck::before_store(const Request& request, const Access& access) {
  overwritten_.bytes.resize(
      std::max<std::size_t>(overwritten_.bytes.size(), kMaxLanes * request.bytes));
  std::byte* saved = overwritten_.bytes.data();
  for (const unsigned lane : EachLane(access.lanes)) {
    // Spelling out the commonest size lets the compiler do without a call.
    request.bytes == kWordBytes
        ? std::memcpy(saved + lane * kWordBytes, access.host(lane), kWordBytes)
        : std::memcpy(saved + lane * request.bytes, access.host(lane), request.bytes);
  }
}

void RaceCheck::accessed(const Warp& warp, const Op& op, const Request& request,
                         const Access& access) {
  const Footprint footprint = footprint_of(warp, op, request, access);
  ClusterState& state = state_of(warp.cluster());
  state.order.of(warp).note_access();
  const bool in_shared = access.space == Space::kShared;
  if (in_shared && warp.kernel().has_async_writes)
    state.order.signals().queued(warp.block().rank(), footprint.shape->bank_depth(), request.bytes);
  if (in_shared && request.kind == AccessKind::kRead &&
      request.ordering.semantics == Semantics::kWeak && state.deferred.open()) {
    return state.deferred.add(
        {&warp, &op, ++serial_, footprint.base, footprint.shape, state.order.of(warp).epoch()});
  }
  const ShadowRegion region = in_shared ? shared_region(state, warp, footprint.base)
                                        : shadow_.region_of(*access.allocation);
  const RecordId id = access_record(state, warp, op, request.kind, footprint);
  Record& record = shadow_.histories().record(id);
  if (request.ordering.semantics != Semantics::kWeak) {
    const History history = region.words[(footprint.base - region.address) / kWordBytes];
    StrongAccess{warp, request, access, overwritten_, shadow_.histories(), history}.describe(
        record, state.order);
    record.releases_to_system =
        releases(request.ordering.semantics) || state.order.has_system_fence;
    if (program_ != nullptr && !in_shared && record.observes())
      program_->observing(state.order.of(warp), record, request.ordering, *access.allocation);
    // What an access acquires is ordered before the access itself.
    synchronize(state, warp, op, request, access);
  }
  const bool plain_store = record.is_plain_store();
  if (plain_store && !in_shared && warp.kernel().has_strong_loads &&
      warp.kernel().origin_of(op).author == Author::kToolkit)
    record.restores = changes_nothing(overwritten_, request, access);
  if (in_shared && plain_store) {
    count_in_wait_queue(state, warp, record,
                        wait_queues_that(warp.kernel(), op, &WaitQueue::writes_need_wait));
  }
  // Lanes that collide in AMD's LDS are not a race here. The front end warns that the winner is not
  // known.
  const bool lanes_may_race = !in_shared || !warp.kernel().hardware.lockstep;
  if (plain_store && lanes_may_race && footprint.shape->lanes_overlap())
    check_colliding_lanes(state, warp, record);
  shadow_.touch(warp, state.order, id, region, footprint.base, footprint.shape->runs(),
                request.kind == AccessKind::kWrite ? &overwritten_ : nullptr);
  if (program_ != nullptr && !in_shared) {
    program_->accessed(state.order.of(warp), record, *access.allocation, footprint.base,
                       footprint.shape->runs());
  }
  if (in_shared && record.observes()) state.exits.note_observer(record);
  if (in_shared) note_shared_user(state, warp, footprint.base, record);
  shadow_.histories().release_record(id);
}

// The first reader of a word stands for all.
void RaceCheck::read_constant(const Warp& warp, const Op& op, const Allocation& allocation,
                              const Footprint& footprint) {
  const ShadowRegion region = shadow_.region_of(allocation);
  const History* origin = region.words + (footprint.base - region.address) / kWordBytes;
  const auto is_known = [&](const Run& run) {
    return std::count(origin + run.word, origin + run.word + run.count, 0) == 0;
  };
  if (std::ranges::all_of(footprint.shape->runs(), is_known) && !program_->has_rivals(allocation))
    return;
  ClusterState& state = state_of(warp.cluster());
  const RecordId id = access_record(state, warp, op, AccessKind::kRead, footprint);
  --serial_;  // A replay has no such records, and must count alike.
  shadow_.remember(warp, state.order, id, region);
  program_->accessed(state.order.of(warp), shadow_.histories().record(id), allocation,
                     footprint.base, footprint.shape->runs());
  shadow_.histories().release_record(id);
}

void RaceCheck::freeing(const Warp& warp, const Op& op, unsigned lane, const Allocation& block) {
  if (block.bytes.empty()) return;
  ClusterState& state = state_of(warp.cluster());
  state.order.of(warp).note_access();
  const RecordId id = new_record(state, warp, op, lane_bit(lane), AccessKind::kWrite);
  shadow_.histories().record(id).base = block.address;
  runs_.clear();
  append_runs(runs_, 0, block.bytes.size());
  shadow_.touch(warp, state.order, id, shadow_.region_of(block), block.address, runs_);
  if (program_ != nullptr) {
    program_->accessed(state.order.of(warp), shadow_.histories().record(id), block, block.address,
                       runs_);
  }
  shadow_.histories().release_record(id);
}

void RaceCheck::check_colliding_lanes(ClusterState& state, const Warp& warp, const Record& store) {
  const WarpOrder& order = state.order.of(warp);
  const Probe probe{warp, state.order, order, order.views().front(), store};
  const bool comparable =
      !warp.kernel().traits_of(*store.op).collective && !probe.replicates(store);
  std::array<bool, 2> counted{};  // By whether the values differ.
  for (LaneMask rest = store.lanes; rest != 0;) {
    const unsigned first = lowest_lane(rest);
    const std::uint64_t address = store.base + store.shape->offset(first);
    const LaneMask others =
        store.lanes_touching(address / kWordBytes, 1 << address % kWordBytes) & ~lane_bit(first);
    rest &= ~others & ~lane_bit(first);
    if (others == 0) continue;
    LaneMask differing = 0;
    for (const unsigned lane : EachLane(comparable ? others : 0))
      differing |= store_alike(warp, *store.op, first, lane) ? 0 : lane_bit(lane);
    const bool counts = !std::exchange(counted[differing != 0 ? 1 : 0], true);
    if (differing == 0) {
      if (counts)
        report(findings_, probe,
               {Conflict::Problem::kSameValue, store, lane_bit(first), others, address});
      continue;
    }
    runs_.clear();
    append_runs(runs_, address, store.shape->bytes());
    for (std::uint64_t word = 0; word < runs_[0].count; ++word) {
      races_.add(probe,
                 {Conflict::Problem::kUnordered, store, lane_bit(first),
                  lane_bit(lowest_lane(differing)), address + word * kWordBytes},
                 runs_[0].bytes, counts && word == 0);
    }
  }
}

void RaceCheck::synchronize(ClusterState& state, const Warp& warp, const Op& op,
                            const Request& request, const Access& access) {
  Flags& flags = access.space == Space::kShared ? state.shared_flags : *global_flags_;
  WarpOrder& order = state.order.of(warp);
  if (releases(request.ordering.semantics)) state.order.signals().fenced(order);
  const Flags::Use use = !returns_a_value(warp.kernel(), op)              ? Flags::Use::kNone
                         : order.reads_relaxed_data() && steers(warp, op) ? Flags::Use::kSteers
                                                                          : Flags::Use::kReads;
  state.released_to_device |= flags.access(order, request, access, use, resident_,
                                           warp.cluster().launch().weak_memory != nullptr);
}

// To the shadow memory an init or inval is a write, and every other use a read between them.
void RaceCheck::touch_mbarrier(ClusterState& state, const Warp& warp, const Op& op, LaneMask lanes,
                               std::uint64_t address, Role role, const MbarrierAction* action) {
  const ShadowRegion region = shared_region(state, warp, address);
  const RecordId id = new_record(
      state, warp, op, lanes, role == Role::kMbarrierUse ? AccessKind::kRead : AccessKind::kWrite);
  Record& record = shadow_.histories().record(id);
  record.role = role;
  if (action != nullptr) {
    record.init_count = role == Role::kMbarrierInit ? action->arrivals : 0;
    record.updates_mbarrier = action->kind == MbarrierAction::Kind::kUpdate;
  }
  record.whole_warp = role == Role::kMbarrierInit && lanes == warp.live();
  state.order.of(warp).note_access();
  const Run run{0, sizeof(std::uint64_t) / kWordBytes, kWholeWord};
  shadow_.touch(warp, state.order, id, region, address, {&run, 1});
  note_shared_user(state, warp, address, record);
  shadow_.histories().release_record(id);
}

void RaceCheck::mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                              const Mbarrier& barrier) {
  using Kind = MbarrierAction::Kind;
  ClusterState& state = state_of(warp.cluster());
  if (action.kind == Kind::kInvalidate)
    return touch_mbarrier(state, warp, op, action.lanes, action.address, Role::kMbarrierInval);
  MbarrierOrder& order = state.order.mbarrier(action.address);
  if (action.transfer != nullptr) {
    signalled(state, *action.transfer, order);
    if (action.arrivals != 0)
      order.note_late_arrival({order.actor(), order.current_phase()}, {&warp, &op, action.lanes});
  } else if (action.is_commit) {
    committed(state, warp, op, action, order);
  } else if (action.kind == Kind::kInit) {
    touch_mbarrier(state, warp, op, action.lanes, action.address, Role::kMbarrierInit, &action);
    state.deferred.give_up();  // From now on, any load may hit the barrier.
    order.init();
  } else {
    touch_mbarrier(state, warp, op, action.lanes, action.address, Role::kMbarrierUse, &action);
    if (action.kind == Kind::kUpdate) {
      WarpOrder& arriving = state.order.of(warp);
      if (releases(action.ordering.semantics) && action.ordering.scope >= Scope::kCluster) {
        state.order.signals().fenced(arriving);
      } else {
        state.order.signals().signalled(arriving, op, action.lanes);
      }
      if (action.extra_pending != 0) order.note_raised_count();
      for (const View& view : arriving.views()) {
        if (action.arrivals != 0 && (view.lanes & action.lanes) != 0)
          check_overtaking(findings_, warp, op, action,
                           order.unfinished_arrival(arriving, view.known[kExecuted]));
      }
      order.update(arriving, action.lanes, action.ordering);
    }
  }
  if (action.expect_bytes != 0) order.last_expectation = {&warp, &op, action.lanes};
  order.advance_to(barrier.phase);
  // A test that steers nothing could as well have failed.
  if (action.kind == Kind::kTest && barrier.phase % 2 != action.parity && steers(warp, op)) {
    order.pass(state.order.of(warp), action.lanes, action.ordering);
  }
  if (action.kind == Kind::kUpdate) check_byte_count(findings_, warp, op, action, barrier, order);
}

}  // namespace gpusim::check

#include "sim/core/machine/weak/weak_memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/core/machine/cluster.h"

namespace gpusim {
namespace {

// A plain access is out of order only in a race, which the checks find anyway. So only a launch's
// first ones pay for that.
constexpr std::uint64_t kReorderedPlainAccesses = 1 << 14;

bool can_change(const Access& access) {
  return access.space != Space::kLocal &&
         (access.allocation == nullptr || !access.allocation->read_only);
}

bool reaches_host(const Request& request, const Access& access) {
  return is_strong(request) && request.ordering.scope == Scope::kSystem &&
         access.allocation != nullptr && access.allocation->is_mapped();
}

bool toss(const Warp& warp) { return warp.cluster().random(2) == 0; }

}  // namespace

bool WeakMemory::reorders(const Request& request) const {
  return is_strong(request) || plain_accesses_ < kReorderedPlainAccesses;
}

weak::Serial WeakMemory::take_serial(const Warp& warp) {
  const auto is_old = [&](const auto& one) { return one.serial + weak::kRecent <= next_serial_; };
  while (!writes_.empty() && is_old(writes_.front())) writes_.pop_front();
  while (!late_loads_.empty() && is_old(late_loads_.front())) late_loads_.pop_front();
  of(warp).known.add(next_serial_);
  return next_serial_++;
}

void WeakMemory::settle() {
  writes_.clear();
  late_loads_.clear();
}

WeakMemory::Writes WeakMemory::writes_to(const weak::Extent& extent) const {
  Writes found;
  for (const Write& write : writes_) {
    if (write.extent.overlaps(extent)) found.push_back(&write);
  }
  return found;
}

std::size_t WeakMemory::unknown_among(const Writes& writes, const Warp& warp, bool heeds) {
  const weak::View& view = of(warp);
  const auto is_known = [&](const Write* write) {
    return settled_.has(write->serial) || view.known.has(write->serial) ||
           (heeds && view.heeded.has(write->serial));
  };
  return std::find_if(writes.rbegin(), writes.rend(), is_known) - writes.rbegin();
}

// A read observes the releases of all the writes up to its own, and not just of a release sequence.
void WeakMemory::learn(const Warp& warp, const Op& op, const Request& request, const Access& access,
                       const Writes& seen) {
  weak::View& view = of(warp);
  const bool steers = (warp.marks(warp.kernel().pc_of(op)) & kSteeringOp) != 0;
  for (const Write* write : seen) {
    view.known.add(write->serial);
    write->was_read = true;
    if (is_strong(request)) observe(warp, request.ordering, steers, write->release);
  }
  if (!reaches_host(request, access)) return;
  // A value that no recent write explains may be the host's answer to one.
  const Writes all = writes_to({access, request.bytes});
  if (all.empty() || all.back()->extent.read() != all.back()->after) view.known |= published_;
}

const Access& WeakMemory::begin_access(Warp& warp, const Op& op, const Request& request,
                                       const Access& access) {
  if (!can_change(access)) return access;
  if (!is_strong(request) && ++plain_accesses_ == kReorderedPlainAccesses) settle();
  if (request.kind == AccessKind::kRead)
    return reorders(request) ? read(warp, op, request, access) : access;
  if (!reorders(request) && writes_.empty() && late_loads_.empty()) return access;
  Write& write = underway_.emplace(Write{{access, request.bytes}});
  write.is_atomic = request.kind == AccessKind::kAtomic;
  if (reorders(request)) write.before = write.extent.read();
  if (write.is_atomic) learn(warp, op, request, access, writes_to(write.extent));
  return access;
}

const Access& WeakMemory::read(Warp& warp, const Op& op, const Request& request,
                               const Access& access) {
  const weak::Extent extent(access, request.bytes);
  end_late_loads(warp, extent, false);
  const Writes writes = writes_to(extent);
  const Traits& traits = warp.kernel().traits_of(op);
  std::size_t undone = unknown_among(writes, warp, traits.is_volatile || traits.skips_cache);
  // Half of the loads are fresh, so a poll ends.
  if (undone != 0)
    undone = toss(warp) ? 0 : toss(warp) ? undone : 1 + warp.cluster().random(undone);
  const auto first_undone = writes.end() - static_cast<std::ptrdiff_t>(undone);
  learn(warp, op, request, access, {writes.begin(), first_undone});
  if (undone == 0) {
    make_late(warp, op, request, access);
    return access;
  }
  warp.cluster().note_stale_read();
  return without({first_undone, writes.end()}, request, access);
}

const Access& WeakMemory::without(std::span<const Write* const> undone, const Request& request,
                                  const Access& access) {
  const unsigned first = lowest_lane(access.lanes);
  stale_bytes_.resize(std::size_t{kMaxLanes} * request.bytes);
  stale_access_ = access;
  stale_access_.base = {stale_bytes_.data(), access.address(first)};
  stale_access_.offsets.fill(0);
  stale_access_.repeating = stale_access_.pattern = 0;
  for (const unsigned lane : EachLane(access.lanes)) {
    stale_access_.offsets[lane] = (lane - first) * request.bytes;
    const std::span value(stale_access_.host(lane), request.bytes);
    std::memcpy(value.data(), access.host(lane), value.size());
    std::for_each(undone.rbegin(), undone.rend(), [&](const Write* write) {
      write->extent.undo(write->before, write->after, access.host(lane), value);
    });
  }
  return stale_access_;
}

void WeakMemory::end_access(Warp& warp, const Request& request, const Access& access) {
  if (!underway_) return;
  Write write = std::move(*underway_);
  underway_.reset();
  const weak::Extent extent = write.extent;
  if (reorders(request)) {
    record(warp, request, access, std::move(write));
  } else {
    for (const Write* earlier : writes_to(extent)) settled_.add(earlier->serial);
  }
  note_release(warp, request.ordering);
  end_late_loads(warp, extent, true);
}

void WeakMemory::record(Warp& warp, const Request& request, const Access& access, Write write) {
  if (is_strong(request)) write.release = release(warp, request.ordering);
  const bool is_public = reaches_host(request, access);
  if (is_public) published_ |= write.release.known.back();
  const Writes earlier = write.is_atomic ? Writes{} : writes_to(write.extent);
  // Nothing may come between an atomic and the write that it has read. And on a GPU, a write
  // that a load has seen is in its place for good.
  if (unknown_among(earlier, warp, true) != 0 && !earlier.back()->is_atomic &&
      !earlier.back()->was_read && earlier.back()->extent == write.extent &&
      earlier.back()->after == write.before && toss(warp)) {
    write.extent.write(write.before);
    return of(warp).known.add(earlier.back()->serial);
  }
  write.after = write.extent.read();
  // Failed attempts at a lock would soon push everything else out.
  if (write.is_atomic && write.after == write.before && write.release.known[0].is_empty()) return;
  write.serial = take_serial(warp);
  if (is_public) published_.add(write.serial);
  writes_.push_back(std::move(write));
}

void WeakMemory::cluster_finished(const Cluster& cluster) {
  // A later cluster gets this one's shared memory.
  for (unsigned rank = 0; rank < cluster.size(); ++rank) {
    std::erase_if(writes_, [&](const Write& write) {
      return write.extent.overlaps(cluster.block(rank).shared());
    });
  }
  late_loads_.remove_if([&](const auto& load) { return &load.warp->cluster() == &cluster; });
  Views::cluster_finished(cluster);
}

void WeakMemory::landed(const InFlight& flight, LaneMask /*lanes*/) {
  const std::vector<Piece>& pieces = flight.transfer.pieces;
  if ((writes_.empty() && late_loads_.empty()) || pieces.empty() || pieces[0].to.host == nullptr)
    return;
  const std::byte* first = pieces[0].to.host;
  const std::byte* end = first;
  for (const Piece& piece : pieces) {
    first = std::min<const std::byte*>(first, piece.to.host);
    end = std::max<const std::byte*>(end, piece.to.host + piece.bytes);
  }
  for (const Write& write : writes_) {
    if (write.extent.overlaps({first, end})) settled_.add(write.serial);
  }
  late_loads_.remove_if([&](const weak::LateLoad& load) {
    if (!load.extent.overlaps({first, end})) return false;
    if (flight.transfer.proxy == Proxy::kAsync && !load.is_fenced) repeat(load);
    return true;
  });
}

// ---- Late loads ----

void WeakMemory::make_late(Warp& warp, const Op& op, const Request& request, const Access& access) {
  if (request.ordering.semantics > Semantics::kRelaxed || !warp.cluster().pacer().may_pause())
    return;
  const auto [use, is_new] = uses_.try_emplace(&op);
  if (is_new) use->second = weak::distant_use(warp.kernel(), op, request.bytes);
  const std::optional<Pc> pc = use->second;
  // The checks let a copy overwrite the address from tcgen05.alloc, so it must not overtake its
  // load.
  if (!pc || warp.block().tensor_memory().is_slot(access.address(lowest_lane(access.lanes))) ||
      toss(warp))
    return;
  warp.cluster().launch().op_marks[*pc] |= kLateUse;
  const weak::Serial serial = take_serial(warp);
  late_loads_.push_back({access, request, {access, request.bytes}, &warp, &op, serial, *pc});
}

void WeakMemory::end_late_loads(const Warp& warp, const weak::Extent& extent, bool has_written) {
  late_loads_.remove_if([&](const weak::LateLoad& load) {
    if (!load.extent.overlaps(extent)) return false;
    const weak::View& view = of(warp);
    const bool follows = view.known.has(load.serial) || view.heeded.has(load.serial) ||
                         (load.is_signalled && &load.warp->block() == &warp.block());
    if (has_written && !follows) repeat(load);
    return has_written || follows;
  });
}

void WeakMemory::repeat(const weak::LateLoad& load) {
  load.repeat();
  load.warp->cluster().memory_changed();
  // Those who are ordered after the load must not see less than it did.
  const Writes seen = writes_to(load.extent);
  for (const Write* write : seen) settled_.add(write->serial);
  if (!is_strong(load.request)) return;
  learn(*load.warp, *load.op, load.request, load.access, seen);
  // The new value may be a flag, from which the listeners take order.
  for (Observer* observer : load.warp->observers())
    observer->after_access(*load.warp, *load.op, load.request, load.access);
}

bool WeakMemory::delays_use(const Warp& warp, Pc pc) {
  const auto is_due = [&](const weak::LateLoad& load) {
    return load.warp == &warp && load.use == pc && !load.has_paused;
  };
  if (std::none_of(late_loads_.begin(), late_loads_.end(), is_due)) return false;
  for (weak::LateLoad& load : late_loads_) load.has_paused |= load.warp == &warp;
  return true;
}

void WeakMemory::uses(const Warp& warp, Pc pc) {
  late_loads_.remove_if([&](const auto& load) { return load.warp == &warp && load.use == pc; });
}

void WeakMemory::note_fence(const Warp& warp) {
  for (weak::LateLoad& load : late_loads_) load.is_fenced |= &load.warp->block() == &warp.block();
}

// In the machine code, a release beyond the block starts with a fence.
void WeakMemory::note_release(const Warp& warp, Ordering ordering) {
  if (ordering.semantics >= Semantics::kRelease && ordering.scope > Scope::kBlock) note_fence(warp);
}

void WeakMemory::note_signal(const Warp& warp) {
  for (weak::LateLoad& load : late_loads_) load.is_signalled |= load.warp == &warp;
}

void WeakMemory::fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& fence) {
  // The fence acquires through the strong loads before it, so their values are final.
  late_loads_.remove_if(
      [&](const auto& load) { return load.warp == &warp && is_strong(load.request); });
  note_fence(warp);
  Views::fenced(warp, op, lanes, fence);
}

// The checks only warn of a refill that a wait for a matrix product stands before.
void WeakMemory::waited(const Warp& warp, const Op& /*op*/, LaneMask /*lanes*/, GroupQueue queue,
                        std::uint32_t /*allowed_pending*/, Completion /*completion*/) {
  if (queue == GroupQueue::kMatrix)
    late_loads_.remove_if([&](const auto& load) { return load.warp == &warp; });
}

void WeakMemory::mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                               const Mbarrier& barrier) {
  if (action.kind == MbarrierAction::Kind::kUpdate && action.transfer == nullptr) {
    note_signal(warp);
    note_release(warp, action.ordering);
  }
  Views::mbarrier_used(warp, op, action, barrier);
}

void WeakMemory::arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) {
  note_signal(warp);
  if (arrival.barrier == BarrierArrival::kCluster && arrival.releases) note_fence(warp);
  Views::arrived(warp, op, arrival);
}

}  // namespace gpusim

// Transfers are checked when they are issued, against what their thread knows then, and stay in the
// histories as accesses that are over only once their completion is known.
#include <algorithm>

#include "sim/analysis/check/rules/race_check.h"
#include "sim/isa/tensor_map/limits.h"

namespace gpusim::check {
namespace {

// Pieces with one key lie in the same allocation, or in the same block's shared memory.
std::uint64_t region_key(const Warp& warp, std::uint64_t address) {
  if (in_window(address, kSharedWindow)) return address - shared_offset(address);
  return warp.cluster().launch().memory.find(address)->address;
}

// The pieces that touch memory on `side`, in the order of their addresses.
std::vector<const Piece*> pieces_by_address(const Transfer& transfer, Place Piece::*side) {
  std::vector<const Piece*> pieces;
  for (const Piece& piece : transfer.pieces) {
    if ((piece.*side).host != nullptr) pieces.push_back(&piece);
  }
  const auto by_address = [&](const Piece* a, const Piece* b) {
    return (a->*side).address < (b->*side).address;
  };
  if (!std::is_sorted(pieces.begin(), pieces.end(), by_address))
    std::sort(pieces.begin(), pieces.end(), by_address);
  return pieces;
}

}  // namespace

void RaceCheck::issued(const InFlight& flight) {
  const Warp& warp = *flight.warp;
  const Transfer& transfer = flight.transfer;
  ClusterState& state = state_of(warp.cluster());
  state.deferred.give_up();
  const bool is_grouped = transfer.queue && warp.kernel().wait_queues.empty();
  const Epoch number = is_grouped ? state.order.queue(warp, *transfer.queue).issue() : kPending;
  if (transfer.descriptor != 0) touch_descriptor(state, flight, number);
  touch_side(state, flight, number, &Piece::from);
  touch_side(state, flight, number, &Piece::to);
  if (!transfer.signal) return;

  touch_mbarrier(state, warp, *flight.op, flight.lanes, transfer.signal->barrier,
                 Role::kMbarrierUse);
  WarpOrder& order = state.order.of(warp);
  state.order.signals().signalled(order, *flight.op, flight.lanes);
  Knowledge executed = order.release(flight.lanes).without_visibility();
  if (transfer.follows) {
    const GroupProgress& queue = state.order.queue(warp, *transfer.follows);
    executed = executed.with_events([&](LocalClock& clock) {
      for (const Completion stage : {Completion::kSourceRead, Completion::kDestinationWritten}) {
        clock.raise(queue.actor(stage), flight.lanes | order.absent_lanes(), queue.issued());
      }
    });
  }
  state.signalling[flight.id].executed = std::move(executed);
}

RecordId RaceCheck::transfer_record(ClusterState& state, const InFlight& flight, Epoch number,
                                    LaneMask lanes, AccessKind kind) {
  const Transfer& transfer = flight.transfer;
  const RecordId id = new_record(state, *flight.warp, *flight.op, lanes, kind);
  Record& record = shadow_.histories().record(id);
  record.asynchronous = true;
  record.proxy = transfer.proxy;
  record.is_request = flight.warp->kernel().traits_of(*flight.op).requests_cluster;
  if (const WaitQueues wait_queue = flight.warp->kernel().traits_of(*flight.op).wait_queues;
      wait_queue != 0) {
    count_in_wait_queue(state, *flight.warp, record, wait_queue);
    return id;
  }
  record.queue = transfer.queue;
  record.done.epoch = number;
  if (transfer.queue) {
    const Completion stage =
        record.writes() ? Completion::kDestinationWritten : Completion::kSourceRead;
    record.done.actor = state.order.queue(*flight.warp, *transfer.queue).actor(stage);
  } else {
    record.done.actor = state.order.mbarrier(transfer.signal->barrier).actor();
  }
  if (kind == AccessKind::kAtomic) {
    record.scope = Scope::kDevice;
    record.is_system = true;
  }
  return id;
}

// Passes the record to the exit check, or keeps it until the transfer's signal gives it an epoch.
void RaceCheck::finish_transfer_record(ClusterState& state, const InFlight& flight, RecordId id,
                                       std::uint64_t address) {
  const Record& record = shadow_.histories().record(id);
  const bool in_shared = in_window(address, kSharedWindow);
  if (in_shared) note_shared_user(state, *flight.warp, address, record);
  if (flight.transfer.signal) {
    Signalling& signalling = state.signalling[flight.id];
    signalling.records.push_back(id);
    if (in_shared) signalling.shared_sides.emplace_back(shared_rank(address), id);
    return;
  }
  if (in_shared && record.queue != GroupQueue::kMatrix)
    state.exits.note(shared_rank(address), record);
  shadow_.histories().release_record(id);
}

void RaceCheck::touch_descriptor(ClusterState& state, const InFlight& flight, Epoch number) {
  const std::uint64_t address = flight.transfer.descriptor;
  const Allocation& allocation = *flight.warp->cluster().launch().memory.find(address);
  if (allocation.read_only) return;
  const RecordId id = transfer_record(state, flight, number, flight.lanes, AccessKind::kRead);
  shadow_.histories().record(id).proxy = Proxy::kTensorMap;
  shadow_.histories().record(id).base = address;
  const Run run{0, tensor_map::kMapBytes / kWordBytes, kWholeWord};
  shadow_.touch(*flight.warp, state.order, id, shadow_.region_of(allocation), address, {&run, 1});
  if (program_ != nullptr) {
    program_->accessed(state.order.of(*flight.warp), shadow_.histories().record(id), allocation,
                       address, {&run, 1});
  }
  finish_transfer_record(state, flight, id, address);
}

const Record* RaceCheck::latest_write(const Allocation& allocation, std::uint64_t address) {
  const ShadowRegion region = shadow_.region_of(allocation);
  const Histories& histories = shadow_.histories();
  const Record* latest = nullptr;
  for (const History word : std::span(region.words + (address - region.address) / kWordBytes,
                                      tensor_map::kMapBytes / kWordBytes)) {
    if (histories.writes(word) == 0) continue;
    const Record& write = histories.record(histories[histories.writes(word)].record);
    if (latest == nullptr || write.serial > latest->serial) latest = &write;
  }
  return latest;
}

void RaceCheck::touch_side(ClusterState& state, const InFlight& flight, Epoch number,
                           Place Piece::*side) {
  const Warp& warp = *flight.warp;
  std::vector<const Piece*> pieces = pieces_by_address(flight.transfer, side);
  for (std::span<const Piece*> rest = pieces; !rest.empty();) {
    const std::uint64_t key = region_key(warp, (rest.front()->*side).address);
    const auto end = std::partition_point(rest.begin(), rest.end(), [&](const Piece* piece) {
      return region_key(warp, (piece->*side).address) == key;
    });
    touch_region(state, flight, number, side, {rest.begin(), end});
    rest = {end, rest.end()};
  }
}

void RaceCheck::touch_region(ClusterState& state, const InFlight& flight, Epoch number,
                             Place Piece::*side, std::span<const Piece* const> pieces) {
  const Warp& warp = *flight.warp;
  const AccessKind kind = side == &Piece::from      ? AccessKind::kRead
                          : flight.transfer.reduces ? AccessKind::kAtomic
                                                    : AccessKind::kWrite;
  const std::uint64_t first = (pieces.front()->*side).address;
  const std::uint64_t key = region_key(warp, first);
  const Allocation* allocation = warp.cluster().launch().memory.find(first);
  if (allocation != nullptr && (allocation->read_only || !covers_(*allocation))) return;

  // Each lane of a warp-wide copy waits for itself, so the record must know which has which
  // bytes.
  const bool per_lane =
      flight.transfer.queue == GroupQueue::kCopy && !warp.kernel().hardware.lockstep;
  alignas(64) std::array<std::uint32_t, kMaxLanes> offsets{};
  std::array<std::uint32_t, kMaxLanes> sizes{};
  LaneMask lanes = per_lane ? 0 : flight.lanes;
  runs_.clear();
  std::uint64_t covered = first;
  const unsigned surplus = side == &Piece::from ? flight.transfer.surplus : 0;
  for (const Piece* piece : pieces) {
    const std::uint64_t address = (piece->*side).address;
    const std::uint64_t start = std::max(address, covered);
    covered = std::max(covered, address + piece->bytes + surplus);
    append_runs(runs_, start - key, covered - start);
    if (!per_lane) continue;
    if (!has_lane(lanes, piece->lane)) offsets[piece->lane] = address - first;
    sizes[piece->lane] += piece->bytes;
    lanes |= lane_bit(piece->lane);
  }
  const ShadowRegion region =
      allocation != nullptr ? shadow_.region_of(*allocation) : shared_region(state, warp, first);
  const RecordId id = transfer_record(state, flight, number, lanes, kind);
  if (per_lane) {
    const std::uint32_t bytes = *std::max_element(sizes.begin(), sizes.end());
    const Footprint footprint =
        shapes_.footprint(*flight.op, first, offsets.data(), lanes, bytes, warp.width());
    Record& record = shadow_.histories().record(id);
    record.base = footprint.base;
    record.shape = footprint.shape;
  }
  shadow_.touch(warp, state.order, id, region, key, runs_);
  if (program_ != nullptr && allocation != nullptr)
    program_->accessed(state.order.of(warp), shadow_.histories().record(id), *allocation, key,
                       runs_);
  finish_transfer_record(state, flight, id, first);
}

void RaceCheck::signalled(ClusterState& state, const InFlight& flight, MbarrierOrder& barrier) {
  const auto entry = state.signalling.extract(flight.id);
  const Signalling& signalling = entry.mapped();
  Histories& histories = shadow_.histories();
  barrier.signal(signalling.executed);
  for (const RecordId id : signalling.records)
    histories.record(id).done.epoch = barrier.current_phase();
  for (const auto& side : signalling.shared_sides)
    state.exits.note(side.first, histories.record(side.second));
  for (const RecordId id : signalling.records) histories.release_record(id);
}

}  // namespace gpusim::check

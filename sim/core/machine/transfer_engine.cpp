#include "sim/core/machine/transfer_engine.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"

namespace gpusim {
namespace {

// A kernel that never waits must not use up the host's memory. Real ones stay far below these.
constexpr std::size_t kMaxInFlight = 1 << 13;
constexpr std::size_t kMaxPiecesInFlight = 1 << 19;

constexpr std::size_t kChunk = sizeof Transfer::literal;

void move_twisted(Combine combine, Piece piece) {
  for (std::size_t done = 0; done < piece.bytes; done += kChunk) {
    std::byte* to = piece.to.host + (done ^ piece.twist);
    if (combine != nullptr) {
      combine(to, piece.from.host + done, kChunk);
    } else {
      std::memmove(to, piece.from.host + done, kChunk);
    }
  }
}

void move_piece(const Transfer& transfer, const Piece& piece) {
  if (piece.from.host == nullptr) {
    for (std::size_t done = 0; done < piece.bytes; done += kChunk) {
      const std::size_t bytes = std::min(kChunk, piece.bytes - done);
      if (transfer.reduces) {
        transfer.combine(piece.to.host + done, transfer.literal.data(), bytes);
      } else {
        std::memcpy(piece.to.host + done, transfer.literal.data(), bytes);
      }
    }
  } else if (piece.twist != 0) {
    move_twisted(transfer.combine, piece);
  } else if (transfer.combine != nullptr) {
    transfer.combine(piece.to.host, piece.from.host, piece.bytes);
  } else if (piece.bytes == kChunk) {
    std::memmove(piece.to.host, piece.from.host, kChunk);  // Inlined, and by far the commonest.
  } else {
    std::memmove(piece.to.host, piece.from.host, piece.bytes);
  }
}

void move_pieces(const InFlight& flight, LaneMask lanes) {
  const Transfer& transfer = flight.transfer;
  Cluster& cluster = flight.warp->cluster();
  cluster.note_activity();
  if (transfer.pieces.empty() || transfer.pieces.front().to.host == nullptr) return;
  if (!in_window(transfer.pieces.front().to.address, kSharedWindow)) {
    if (transfer.reduces) cluster.take_turn();
    cluster.note_write(Space::kGlobal);
  }
  for (const Piece& piece : transfer.pieces) {
    if (has_lane(lanes, piece.lane)) move_piece(transfer, piece);
  }
}

void send_signal(const InFlight& flight) {
  const Signal& signal = *flight.transfer.signal;
  apply(*flight.warp, *flight.op,
        {.address = signal.barrier,
         .lanes = flight.lanes,
         .ordering = {Semantics::kRelease, Scope::kCluster},
         .transfer = &flight,
         .deliver_bytes = signal.bytes,
         .arrivals = signal.arrivals});
}

}  // namespace

void TransferEngine::reset(unsigned warps) {
  // Group numbers only ever matter by their differences, so they may carry over.
  queues_.resize(std::size_t{warps} * kGroupQueues);
  next_id_ = 0;
}

TransferEngine::Queue& TransferEngine::queue_of(const Warp& warp, GroupQueue queue) {
  return queues_[warp.index_in_cluster() * kGroupQueues + static_cast<unsigned>(queue)];
}

void TransferEngine::issue(Warp& warp, const Op& op, LaneMask lanes, Transfer transfer) {
  Queue* queue = transfer.queue ? &queue_of(warp, *transfer.queue) : nullptr;
  InFlight& flight =
      (queue != nullptr ? queue->flights : signalling_)
          .emplace_back(InFlight{std::move(transfer), next_id_++, &warp, &op, lanes});
  if (queue != nullptr) flight.group = queue->commits;
  ++in_flight_;
  pieces_in_flight_ += flight.transfer.pieces.size();
  warp.cluster().note_activity();
  for (Observer* observer : warp.observers()) observer->issued(flight);
  while (in_flight_ > kMaxInFlight || pieces_in_flight_ > kMaxPiecesInFlight) land_oldest();
}

void TransferEngine::commit(const Warp& warp, LaneMask lanes, GroupQueue queue) {
  auto& commits = queue_of(warp, queue).commits;
  for (const unsigned lane : EachLane(lanes)) ++commits[lane];
}

void TransferEngine::wait(const Warp& warp, LaneMask lanes, GroupQueue queue,
                          std::uint32_t allowed_pending) {
  Queue& groups = queue_of(warp, queue);
  for (auto flight = groups.flights.begin(); flight != groups.flights.end() && lanes != 0;) {
    LaneMask due = 0;
    for (const unsigned lane : EachLane(lanes & flight->lanes)) {
      if (groups.commits[lane] - flight->group[lane] > allowed_pending) due |= lane_bit(lane);
    }
    lanes &= due | ~flight->lanes;  // A lane's later transfers are no older than this one.
    flight = land(groups.flights, flight, due);
  }
}

bool TransferEngine::land_next_for(std::uint64_t barrier) {
  const auto flight =
      std::find_if(signalling_.begin(), signalling_.end(), [&](const InFlight& one) {
        return one.transfer.signal && one.transfer.signal->barrier == barrier;
      });
  if (flight == signalling_.end()) return false;
  land(signalling_, flight, flight->lanes);
  return true;
}

bool TransferEngine::land_oldest() {
  if (in_flight_ == 0) return false;
  Flights* oldest = &signalling_;
  for (Queue& queue : queues_) {
    if (queue.flights.empty()) continue;
    if (oldest->empty() || queue.flights.front().id < oldest->front().id) oldest = &queue.flights;
  }
  land(*oldest, oldest->begin(), oldest->front().lanes);
  return true;
}

TransferEngine::Flights::iterator TransferEngine::land(Flights& flights, Flights::iterator flight,
                                                       LaneMask lanes) {
  if (lanes == 0) return std::next(flight);
  if (flight->transfer.follows) {
    Flights& earlier = queue_of(*flight->warp, *flight->transfer.follows).flights;
    for (auto other = earlier.begin(); other != earlier.end() && other->id < flight->id;) {
      other = land(earlier, other, other->lanes & lanes);
    }
  }
  move_pieces(*flight, lanes);
  for (Observer* observer : flight->warp->observers()) observer->landed(*flight, lanes);
  if (flight->transfer.signal) send_signal(*flight);
  flight->lanes &= ~lanes;
  if (flight->lanes != 0) return std::next(flight);
  --in_flight_;
  pieces_in_flight_ -= flight->transfer.pieces.size();
  return flights.erase(flight);
}

void issue(Warp& warp, const Op& op, LaneMask lanes, Transfer transfer) {
  warp.cluster().transfers().issue(warp, op, lanes, std::move(transfer));
}

void commit_group(Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue) {
  warp.cluster().transfers().commit(warp, lanes, queue);
  for (Observer* observer : warp.observers()) observer->committed(warp, op, lanes, queue);
}

void wait_groups(Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
                 std::uint32_t allowed_pending, Completion completion) {
  warp.cluster().transfers().wait(warp, lanes, queue, allowed_pending);
  for (Observer* observer : warp.observers()) {
    observer->waited(warp, op, lanes, queue, allowed_pending, completion);
  }
}

}  // namespace gpusim

// Suspect values on their way into and out of memory.
#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "sim/analysis/check/values/value_flow.h"

namespace gpusim::check {
namespace {

using Stretch = SuspectBytes::Stretch;

constexpr std::uint32_t kWholeByte = 0xFF;

bool is_global(std::uint64_t address) {
  return !in_window(address, kSharedWindow) && !in_window(address, kLocalWindow);
}

// Whether a load's accesses go into the same bits, which then hold their sum or the like.
bool combines_parts(const Routes& routes) {
  if (routes.empty() || routes.back().part == 0) return false;
  const Route& first = routes.front();
  return std::ranges::any_of(routes, [&](const Route& other) {
    return other.part != first.part && other.use == first.use && other.word == first.word &&
           other.shift == first.shift;
  });
}

// Calls `visit(route)` for the first route of each word that moves whole in `lanes`.
template <class Visit>
void for_each_whole_word(const Routes& routes, const Request& request, LaneMask lanes,
                         Visit visit) {
  for (std::size_t i = 0; i + kWordBytes <= routes.size(); ++i) {
    const Route& first = routes[i];
    const Route& last = routes[i + kWordBytes - 1];
    if (first.shift == 0 && last.shift == 24 && last.memory_bit == first.memory_bit + 24 &&
        last.use == first.use && last.word == first.word && last.lane == first.lane &&
        first.part == request.part && has_lane(lanes, first.lane) &&
        last.memory_bit / 8U < request.bytes) {
      visit(first);
    }
  }
}

// One lane's operand of an atomic that works bit by bit.
std::uint64_t bitwise_operand(const Warp& warp, const Op& op, unsigned lane) {
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  std::uint64_t value = 0;
  for (unsigned i = 0, done = 0; i < uses.size(); ++i) {
    if (!uses[i].reads || uses[i].is_address || uses[i].is_scalar) continue;
    for (unsigned row = 0; 32 * row < uses[i].bits && done < 64; ++row, done += 32)
      value |= std::uint64_t{warp.row(op.slots[i])[row * warp.width() + lane]} << done;
  }
  return value;
}

}  // namespace

std::span<SuspectBytes> ValueFlow::local_of(const Warp& warp) {
  WarpState& state = state_of(warp);
  if (state.local.empty() || state.local_size != warp.stacks().local_size()) {
    state.local_size = warp.stacks().local_size();
    while (state.local.size() < warp.width())
      state.local.emplace_back(kLocalWindow, state.local_size, !uses_.follows_races());
    for (SuspectBytes& one : state.local) one.grow_to(state.local_size);
  }
  return state.local;
}

Causes ValueFlow::stored(const Step& step, Doubt doubt) {
  const Causes left = uses_.stored(step.warp, step.op, doubt);
  if (left != kNoCauses && allocations_ == nullptr) throw SuspectStored{};
  return left;
}

SuspectBytes& ValueFlow::global_region(const Allocation& allocation) {
  if (&allocation != latest_allocation_) {
    latest_allocation_ = &allocation;
    latest_region_ = allocations_ == nullptr ? &never_suspect_ : &allocations_->of(allocation);
  }
  return *latest_region_;
}

SuspectBytes& ValueFlow::region_at(const Warp& warp, unsigned lane, std::uint64_t address) {
  if (in_window(address, kSharedWindow)) {
    Resident& own = resident(warp);
    return (in_tensor_memory(address) ? own.tensor : own.shared)[shared_rank(address)];
  }
  if (in_window(address, kLocalWindow)) return local_of(warp)[lane];
  const bool is_latest = latest_allocation_ != nullptr &&
                         address - latest_allocation_->address < latest_allocation_->bytes.size();
  return is_latest ? *latest_region_ : global_region(*launch_.memory.find(address));
}

SuspectBytes& ValueFlow::region_of(const Warp& warp, const Access& access, unsigned lane) {
  return access.space == Space::kGlobal ? global_region(*access.allocation)
                                        : region_at(warp, lane, access.base.address);
}

bool ValueFlow::any_in_lanes(const Warp& warp, const Request& request, const Access& access) {
  const SuspectBytes* first = &region_of(warp, access, 0);
  if (access.space != Space::kLocal) return first->any(request, access);
  bool any = false;
  for (const unsigned lane : EachLane(access.lanes))
    any |= first[lane].any(access.address(lane), request.bytes);
  return any;
}

const Routes& ValueFlow::routes_of(const Step& step) {
  const auto [entry, is_new] = routes_.try_emplace(&step.op);
  if (is_new && step.traits.routes != nullptr) entry->second = step.traits.routes(step.op);
  return entry->second;
}

std::vector<Stretch> ValueFlow::read_memory(const Warp& warp, const Op& op, unsigned lane,
                                            std::uint64_t address, std::uint64_t bytes) {
  SuspectBytes& region = region_at(warp, lane, address);
  if (!region.any(address, bytes)) return {};
  region.catch_up(address, bytes);
  std::vector<Stretch> stretches = region.stretches(address, bytes);
  for (Stretch& one : stretches) {
    one.mark.causes = one.mark.causes != kNoCauses
                          ? uses_.still_open(one.mark.causes)
                          : uses_.unwritten_memory(warp, op, lane_bit(lane), one.address);
  }
  std::erase_if(stretches, [](const Stretch& one) { return one.mark.causes == kNoCauses; });
  return stretches;
}

void ValueFlow::write_memory(const Step& step, unsigned lane, Stretch stretch) {
  Causes& causes = stretch.mark.causes;
  if (is_global(stretch.address)) causes = stored(step, {lane_bit(lane), causes});
  if (causes != kNoCauses) region_at(step.warp, lane, stretch.address).set(stretch, uses_.sets());
}

void ValueFlow::accessed(const Warp& warp, const Op& op, const Request& request,
                         const Access& access, std::span<const Suspicion> suspicions) {
  if (request.kind == AccessKind::kAtomic) {
    // An atomic may fetch a sum that is not complete.
    for (const Suspicion& suspicion : suspicions) {
      if (suspicion.race)
        taint_results({state_of(warp), warp, op},
                      {suspicion.lanes, uses_.stale(uses_.sets().of(*suspicion.race))});
    }
    return;
  }
  if (!suspicions.empty()) uses_.note_racing_words(suspicions, guesses_);
  if (request.kind == AccessKind::kRead) {
    if (!suspicions.empty() || any_in_lanes(warp, request, access))
      load({state_of(warp), warp, op}, request, access, suspicions);
    return;
  }

  std::vector<Stretch> kept;
  for (const Suspicion& suspicion :
       access.space == Space::kShared ? suspicions : suspicions.first(0)) {
    for (const Stretch& one : read_memory(warp, op, 0, suspicion.word * kWordBytes, kWordBytes))
      kept.push_back(one);
  }
  if (SuspectBytes* first = &region_of(warp, access, 0); access.space != Space::kLocal) {
    first->clear(request, access);
  } else {
    for (const unsigned lane : EachLane(access.lanes))
      first[lane].clear(access.address(lane), request.bytes);
  }
  if (WarpState& state = state_of(warp); !state.is_clean()) {
    store({state, warp, op}, access.lanes, request,
          [&](unsigned lane) { return access.address(lane); });
  }
  // Of two unordered stores either may come last, so the earlier one's doubts stay.
  for (const Stretch& one : kept) region_of(warp, access, 0).set(one, uses_.sets());
  mark_contested(warp, suspicions);
  if (access.space == Space::kShared && !resident(warp).unsure_stores.empty())
    keep_unsure(warp, request, access);
}

void ValueFlow::mark_contested(const Warp& warp, std::span<const Suspicion> suspicions) {
  for (const Suspicion& suspicion : suspicions) {
    for (const unsigned byte : EachLane(suspicion.race ? suspicion.bytes : 0)) {
      const std::uint64_t address = suspicion.word * kWordBytes + byte;
      region_at(warp, 0, address)
          .add(address, {kWholeByte, uses_.sets().of(*suspicion.race)}, uses_.sets());
    }
  }
}

void ValueFlow::load(const Step& step, const Request& request, const Access& access,
                     std::span<const Suspicion> suspicions) {
  std::array<SuspectBytes*, kMaxLanes> regions{};
  LaneMask lanes = suspicions.empty() ? 0 : access.lanes;
  for (const unsigned lane : EachLane(access.lanes)) {
    SuspectBytes& region = region_of(step.warp, access, lane);
    regions[lane] = &region;
    region.catch_up(access.address(lane), request.bytes);
    if (region.any(access.address(lane), request.bytes)) lanes |= lane_bit(lane);
  }
  if (lanes == 0) return;
  if (step.traits.routes == nullptr && uses_.follows_races()) {
    // The bytes go where they cannot be followed, as into a tensor map.
    for (const unsigned lane : EachLane(lanes)) {
      for (const Stretch& one :
           read_memory(step.warp, step.op, lane, access.address(lane), request.bytes))
        uses_.use(step.warp, step.op, {lane_bit(lane), one.mark.causes}, "an operand");
    }
  }

  // A result that is suspect already, by its guard or its address, need not be this word.
  const bool reduces = combines_parts(routes_of(step));
  const bool keeps_facts = !reduces && suspicions.empty() && !doubt_in_guard(step) &&
                           !doubt_in_inputs(step, lanes, true);
  std::optional<Causes> unwritten;
  boost::container::small_vector<Doubt, 4> results(step.uses.size());
  boost::container::small_vector<std::span<Mark>, 4> marks(step.uses.size());
  for (const Route& route : routes_of(step)) {
    if (route.part != request.part || !has_lane(lanes, route.lane) ||
        route.memory_bit / 8U >= request.bytes) {
      continue;
    }
    const std::uint64_t address = access.address(route.lane) + route.memory_bit / 8;
    Mark mark = regions[route.lane]->at(address);
    if (mark.bits != 0 && mark.causes == kNoCauses) {
      if (!unwritten) unwritten = uses_.unwritten_memory(step.warp, step.op, lanes, address);
      mark.causes = *unwritten;
    }
    for (const Suspicion& suspicion : suspicions_of(suspicions, address)) {
      if (has_lane(suspicion.bytes, address % kWordBytes) && has_lane(suspicion.lanes, route.lane))
        mark = {kWholeByte, join(mark.causes, uses_.sets().of(*suspicion.race))};
    }
    const std::uint32_t bits = mark.bits >> route.memory_bit % 8 & ((1U << route.bits) - 1);
    if (bits == 0 || mark.causes == kNoCauses) continue;
    if (reduces) mark.causes = computed(mark.causes);
    if (marks[route.use].empty())
      marks[route.use] = step.state.registers.marks(step.uses[route.use]);
    if (route.word >= marks[route.use].size()) continue;
    Mark& word = marks[route.use][route.word];
    word = {word.bits | bits << route.shift,
            join(word.bits != 0 ? word.causes : kNoCauses, mark.causes)};
    results[route.use] = join(results[route.use], {lane_bit(route.lane), mark.causes});
  }
  for_each_whole_word(routes_of(step), request, keeps_facts ? lanes : 0, [&](const Route& route) {
    const std::uint64_t address = access.address(route.lane) + route.memory_bit / 8;
    const std::span<Mark> words = marks[route.use];
    if (route.word < words.size() && words[route.word].bits != 0 && address % kWordBytes == 0)
      words[route.word].facts = regions[route.lane]->facts_at(address, uses_.sets());
  });
  for (unsigned i = 0; i < results.size(); ++i) {
    if (results[i]) check_dead_end(step, step.uses[i], results[i]);
  }
}

template <class AddressOf>
void ValueFlow::store(const Step& step, LaneMask lanes, const Request& request,
                      AddressOf address_of) {
  const LaneMask readers = step.traits.collective ? step.warp.live() : lanes;
  boost::container::small_vector<std::span<const Mark>, 8> data(step.uses.size());
  bool any = false;
  for (unsigned i = 0; i < data.size(); ++i) {
    if (!step.uses[i].is_address) data[i] = read(step, step.uses[i], readers);
    any |= !data[i].empty();
  }
  std::pair<Causes, Causes> latest;  // A mark's causes, and what they become in global memory.
  for (const Route& route : any ? std::span(routes_of(step)) : std::span<const Route>()) {
    if (route.part != request.part || !has_lane(lanes, route.lane) ||
        route.memory_bit / 8U >= request.bytes || route.word >= data[route.use].size()) {
      continue;
    }
    const Mark word = data[route.use][route.word];
    Mark mark{word.bits >> route.shift & kWholeByte, word.causes};
    if (mark.bits == 0 || mark.causes == kNoCauses) continue;
    const std::uint64_t address = address_of(route.lane) + route.memory_bit / 8;
    if (is_global(address)) {
      if (mark.causes != latest.first) {
        const Doubt doubt{doubt_in_inputs(step, lanes, false).lanes, mark.causes};
        latest = {mark.causes, stored(step, doubt)};
      }
      mark.causes = latest.second;
    }
    if (mark.causes != kNoCauses)
      region_at(step.warp, route.lane, address).add(address, mark, uses_.sets());
  }

  for_each_whole_word(routes_of(step), request, any ? lanes : 0, [&](const Route& route) {
    const std::uint64_t address = address_of(route.lane) + route.memory_bit / 8;
    const std::span<const Mark> words = data[route.use];
    if (route.word < words.size() && words[route.word].bits != 0 && address % kWordBytes == 0)
      region_at(step.warp, route.lane, address).set_facts(address, words[route.word].facts);
  });

  for (const unsigned lane : EachLane(lookup_.op == &step.op ? lookup_.doubt.lanes & lanes : 0))
    scatter_doubt(step, lane, address_of(lane), request.bytes);

  // Any other store under a suspect condition has been a use.
  const std::uint64_t sample = address_of(lowest_lane(lanes));
  const bool is_local = in_window(sample, kLocalWindow);
  if (!is_local && (is_global(sample) || !follows_unsure_stores())) return;
  const Doubt guard = for_steering(doubt_in_guard(step));
  for (const unsigned lane : EachLane(guard ? guard.lanes & lanes : 0))
    write_memory(step, lane,
                 {address_of(lane), request.bytes, {kWholeByte, computed(guard.causes)}});
  for (Excursion& excursion : step.state.excursions) {
    for (const unsigned lane : EachLane(excursion.doubt.lanes & lanes)) {
      if (is_local) {
        excursion.stores.emplace(lane, address_of(lane), request.bytes);
      } else {
        write_memory(step, lane,
                     {address_of(lane), request.bytes, {kWholeByte, excursion.doubt.causes}});
      }
    }
  }
}

// The result is suspect in the bits that memory was. Those that the atomic sets or clears are
// written from now on.
void ValueFlow::update_bits(const Step& step, unsigned lane, std::uint64_t address,
                            std::uint32_t bytes, std::span<const Stretch> stretches) {
  const std::uint64_t operand = bitwise_operand(step.warp, step.op, lane);
  const std::uint64_t kept = step.traits.bitwise == Bitwise::kAnd  ? operand
                             : step.traits.bitwise == Bitwise::kOr ? ~operand
                                                                   : ~std::uint64_t{0};
  std::uint64_t suspect = 0;
  Causes causes = kNoCauses;
  region_at(step.warp, lane, address).clear(address, bytes);
  for (const Stretch& one : stretches) {
    // A bit that no atomic comes to set is no padding.
    causes = join(causes, computed(one.mark.causes));
    for (std::uint64_t byte = one.address; byte < one.address + one.bytes; ++byte) {
      const std::uint64_t shift = 8 * (byte - address);
      suspect |= std::uint64_t{one.mark.bits} << shift;
      const std::uint32_t left = one.mark.bits & kept >> shift;
      if (left != 0) write_memory(step, lane, {byte, 1, {left, computed(one.mark.causes)}});
    }
  }
  for (const RegisterUse& use : step.uses) {
    for (unsigned row = 0; use.writes && 32 * row < use.bits; ++row, suspect >>= 32) {
      if (const auto bits = static_cast<std::uint32_t>(suspect); bits != 0)
        step.state.registers.marks(use)[row * step.warp.width() + lane] = {bits, causes};
    }
  }
}

void ValueFlow::updating(const Warp& warp, const Op& op, const Request& request,
                         const Access& access) {
  WarpState& state = state_of(warp);
  if (std::exchange(state.guessing, false)) uses_.guessed(warp, op, state.guess, request, access);
  if (!state.operands && !any_in_lanes(warp, request, access)) return;
  const Step step{state, warp, op};
  for (const unsigned lane : EachLane(access.lanes)) {
    SuspectBytes& region = region_of(warp, access, lane);
    const std::uint64_t address = access.address(lane);
    Causes causes = has_lane(state.operands.lanes, lane)
                        ? uses_.merged_into(state.operands.causes, address)
                        : kNoCauses;
    if (region.any(address, request.bytes)) {
      Causes found = kNoCauses;
      const std::vector<Stretch> stretches = read_memory(warp, op, lane, address, request.bytes);
      for (const Stretch& one : stretches) found = join(found, one.mark.causes);
      if (step.traits.bitwise != Bitwise::kNo && causes == kNoCauses) {
        update_bits(step, lane, address, request.bytes, stretches);
        continue;
      }
      // An exchange is also the way to write a word for the first time.
      for (const RegisterUse& use : step.uses) {
        if (use.writes && found != kNoCauses) taint(step, use, {lane_bit(lane), found});
      }
      if (!step.traits.overwrites) causes = join(causes, found);
      region.clear(address, request.bytes);
    }
    if (causes != kNoCauses)
      write_memory(step, lane, {address, request.bytes, {kWholeByte, computed(causes)}});
  }
}

void ValueFlow::printing(const Warp& warp, const Op& op, LaneMask lanes) {
  const Doubt doubt = doubt_in_inputs({state_of(warp), warp, op}, lanes, false);
  // The packets have padding.
  if (uses_.follows_races() || is_computed(doubt.causes))
    uses_.use(warp, op, doubt, "printed text");
}

void ValueFlow::copy(const Step& step, const Transfer& transfer, const Piece& piece) {
  const Warp& warp = step.warp;
  std::vector<Stretch> moved;
  const std::uint32_t taken = piece.bytes + transfer.surplus;
  if (piece.from.host != nullptr &&
      region_at(warp, piece.lane, piece.from.address).any(piece.from.address, taken))
    moved = read_memory(warp, step.op, piece.lane, piece.from.address, taken);
  for (Stretch& one : transfer.surplus != 0 ? std::span(moved) : std::span<Stretch>()) {
    // Packing draws the suspect bytes together.
    const std::uint64_t start = (one.address - piece.from.address) * piece.bytes / taken;
    const std::uint64_t end =
        ((one.address - piece.from.address + one.bytes) * piece.bytes + taken - 1) / taken;
    one = {piece.from.address + start, end - start, {kWholeByte, one.mark.causes}};
  }
  if (transfer.reduces) {
    for (Stretch one : read_memory(warp, step.op, piece.lane, piece.to.address, piece.bytes)) {
      one.mark = {kWholeByte, computed(one.mark.causes)};
      write_memory(step, piece.lane, one);
    }
  } else {
    region_at(warp, piece.lane, piece.to.address).clear(piece.to.address, piece.bytes);
  }
  constexpr std::uint64_t kChunk = sizeof Transfer::literal;  // A twist moves chunks of this size.
  for (const Stretch& one : moved) {
    const Mark mark = transfer.reduces ? Mark{kWholeByte, computed(one.mark.causes)} : one.mark;
    const std::uint64_t end = one.address + one.bytes - piece.from.address;
    for (std::uint64_t at = one.address - piece.from.address, bytes = 0; at < end; at += bytes) {
      bytes = piece.twist == 0 ? end - at : std::min(end - at, kChunk - at % kChunk);
      write_memory(step, piece.lane, {piece.to.address + (at ^ piece.twist), bytes, mark});
    }
  }
  if (step.traits.requests_cluster && !uses_.follows_races() &&
      std::bit_cast<Answer>(transfer.literal).is_cancelled == 0) {
    const Mark mark{kWholeByte, uses_.failed_request(warp, step.op, lane_bit(piece.lane))};
    write_memory(step, piece.lane, {piece.to.address, Answer::kPositionBytes, mark});
  }
  if (step.traits.routes != nullptr && !step.state.is_clean()) {
    store(step, lane_bit(piece.lane), {.bytes = piece.bytes},
          [&](unsigned /*lane*/) { return piece.to.address; });
  }
}

// The product has run already, which changes the values of its accumulators but not their marks.
void ValueFlow::multiply(const Step& step, const InFlight& flight,
                         std::span<const Suspicion> suspicions) {
  Rehearsal::Tiles tiles{flight.transfer.pieces};
  Causes causes = kNoCauses;
  for (const Piece& piece : tiles.pieces) {
    for (const Stretch& one : read_memory(step.warp, step.op, 0, piece.from.address, piece.bytes)) {
      tiles.suspect.push_back(one);
      causes = join(causes, one.mark.causes);
    }
  }
  for (const Suspicion& suspicion : suspicions) {
    const Mark mark{kWholeByte, uses_.sets().of(*suspicion.race)};
    for (const unsigned byte : EachLane(suspicion.bytes))
      tiles.suspect.push_back({suspicion.word * kWordBytes + byte, 1, mark});
    causes = join(causes, mark.causes);
  }
  const auto is_suspect = [&](const RegisterUse& use) {
    return step.state.registers.has(use.number);
  };
  if (causes == kNoCauses && std::none_of(step.uses.begin(), step.uses.end(), is_suspect)) return;
  const Party party{&step.op, flight.lanes};
  compute(step.warp, {&party, 1}, flight.lanes, tiles, causes);
}

void ValueFlow::issued(const InFlight& flight, std::span<const Suspicion> suspicions) {
  const Step step{state_of(*flight.warp), *flight.warp, *flight.op};
  if (step.traits.effect == Effect::kMultiplies) return multiply(step, flight, suspicions);
  for (const Piece& piece : flight.transfer.pieces) {
    if (piece.to.host != nullptr) copy(step, flight.transfer, piece);
  }
}

}  // namespace gpusim::check

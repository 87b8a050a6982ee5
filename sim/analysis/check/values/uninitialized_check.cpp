#include "sim/analysis/check/values/uninitialized_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/describe.h"

namespace gpusim::check {
namespace {

constexpr Rule kUninitializedUse{"uninitialized-use", FindingKind::kUninitialized};

// Calls `visit(use, slot, mask)` for each row of each register operand; `mask` has its bits.
template <class Visit>
void for_each_row(const Warp& warp, const Op& op, Visit visit) {
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  for (std::size_t i = 0; i < uses.size(); ++i) {
    for (unsigned done = 0; done < uses[i].bits; done += 32) {
      visit(uses[i], op.slots[i] + done / 32 * warp.width(),
            ~0U >> (32 - std::min(uses[i].bits - done, 32U)));
    }
  }
}

bool writes_only_predicates(const Warp& warp, const Op& op) {
  bool any = false;
  for (const RegisterUse& use : warp.kernel().uses_of(op)) {
    if (use.writes && use.bits != 1) return false;
    any |= use.writes;
  }
  return any;
}

// Calls `visit(offset, slot, shift)` for each byte that one lane of a plain load or store moves.
template <class Visit>
void for_each_byte(const Warp& warp, const Op& op, const Request& request, Visit visit) {
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  const bool loads = request.kind == AccessKind::kRead;
  const auto results =
      std::count_if(uses.begin(), uses.end(), [](const RegisterUse& use) { return use.writes; });
  unsigned offset = 0;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].is_address || uses[i].writes != loads) continue;
    const unsigned bytes = loads ? request.bytes / results : uses[i].bits / 8;
    for (unsigned byte = 0; byte < bytes && offset < request.bytes; ++byte) {
      visit(offset++, op.slots[i] + byte / kWordBytes * warp.width(), byte % kWordBytes * 8);
    }
  }
}

}  // namespace

void UninitializedCheck::report_use(const Warp& warp, const Op& op, LaneMask lanes,
                                    std::string_view use, const Source& source) {
  findings_.add(kUninitializedUse, warp.kernel(), *source.op, *source.op, [&](Finding& finding) {
    finding.message = fmt::format("{} depends on {}, which nothing has written yet", use,
                                  describe_address(warp, source.address));
    finding.sites = {warp.site(op, lanes, "the value is used here")};
    if (source.op != &op)
      finding.sites.push_back(warp.site(*source.op, source.lanes, "it was read here"));
    finding.help =
        "write it first, or keep the read within the part that was written; if another thread is "
        "to write it, order that write before the read";
  });
}

void UninitializedCheck::follow_access(const Warp& warp, const Op& op, const Request& request,
                                       const Access& access, const Footprint& footprint) {
  // A call writes its arguments and results to local memory unseen.
  if (footprint.shape == nullptr && warp.kernel().has_calls) return;
  const Traits& traits = warp.kernel().traits_of(op);
  const auto region = [&](unsigned lane) -> UnwrittenBytes& {
    return memory_.around(warp, lane, access.address(lane));
  };
  const bool may_find_some =
      request.kind != AccessKind::kWrite && !traits.overwrites &&
      (footprint.shape == nullptr ||
       region(lowest_lane(access.lanes)).any(footprint.base, footprint.shape->runs()));
  for (const unsigned lane : EachLane(may_find_some ? access.lanes : 0)) {
    if (!region(lane).any(access.address(lane), request.bytes)) continue;
    const Source source{&op, access.address(lane), lane_bit(lane)};
    if (request.kind == AccessKind::kAtomic) {
      report_use(warp, op, source.lanes, "an atomic update", source);
      break;
    }
    if (traits.collective) return follow_collective_load(warp, op, source);
    if (traits.effect == Effect::kCarries) follow_load(warp, op, request, access, lane);
  }
  if (request.kind == AccessKind::kRead) return;
  if (footprint.shape != nullptr) {
    region(lowest_lane(access.lanes)).clear(footprint.base, footprint.shape->runs());
  } else {
    for (const unsigned lane : EachLane(access.lanes))
      region(lane).clear(access.address(lane), request.bytes);
  }
  if (request.kind == AccessKind::kWrite && !traits.collective)
    follow_store(warp, op, request, access);
}

void UninitializedCheck::follow_load(const Warp& warp, const Op& op, const Request& request,
                                     const Access& access, unsigned lane) {
  const std::uint64_t address = access.address(lane);
  const UnwrittenBytes& region = memory_.around(warp, lane, address);
  Taint& taint = registers_[&warp];
  for_each_byte(warp, op, request, [&](unsigned offset, Slot slot, unsigned shift) {
    if (!region.at(address + offset)) return;
    TaintedRow& row = taint[slot];
    row.bits[lane] |= 0xFFU << shift;
    if (row.source.op != &op) row.source = {&op, address + offset};
    row.source.lanes |= lane_bit(lane);
  });
  warp.watch();
}

// The elements have been dealt out to other lanes, where the filler gives them away.
void UninitializedCheck::follow_collective_load(const Warp& warp, const Op& op,
                                                const Source& source) {
  constexpr std::uint32_t kFiller = 0x0101U * kUninitializedByte;
  Taint& taint = registers_[&warp];
  for_each_row(warp, op, [&](const RegisterUse& use, Slot slot, std::uint32_t /*mask*/) {
    for (unsigned lane = 0; use.writes && lane < warp.width(); ++lane) {
      for (const unsigned shift : {0, 16}) {
        if ((warp.row(slot)[lane] >> shift & 0xFFFF) != kFiller) continue;
        taint[slot].bits[lane] |= 0xFFFFU << shift;
        taint[slot].source = source;
      }
    }
  });
  warp.watch();
}

void UninitializedCheck::follow_store(const Warp& warp, const Op& op, const Request& request,
                                      const Access& access) {
  const auto taint = registers_.find(&warp);
  if (taint == registers_.end()) return;
  for_each_byte(warp, op, request, [&](unsigned offset, Slot slot, unsigned shift) {
    const auto row = taint->second.find(slot);
    for (const unsigned lane : EachLane(row != taint->second.end() ? access.lanes : 0)) {
      if ((row->second.bits[lane] >> shift & 0xFF) == 0) continue;
      memory_.around(warp, lane, access.address(lane)).set(access.address(lane) + offset, true);
    }
  });
}

void UninitializedCheck::issued(const InFlight& flight) {
  const Warp& warp = *flight.warp;
  for (const Piece& piece : flight.transfer.pieces) {
    const auto region = [&](const Place& place) {
      return place.host != nullptr ? &memory_.around(warp, piece.lane, place.address) : nullptr;
    };
    const UnwrittenBytes* from = region(piece.from);
    UnwrittenBytes* to = region(piece.to);
    const bool from_filler = from != nullptr && from->any(piece.from.address, piece.bytes);
    if (to == nullptr || flight.transfer.reduces) {
      if (!from_filler && (to == nullptr || !to->any(piece.to.address, piece.bytes))) continue;
      const UnwrittenBytes& culprit = from_filler ? *from : *to;
      std::uint64_t address = (from_filler ? piece.from : piece.to).address;
      while (!culprit.at(address)) ++address;
      return report_use(warp, *flight.op, flight.lanes,
                        to == nullptr ? "a matrix product" : "a reduction", {flight.op, address});
    }
    to->clear(piece.to.address, piece.bytes);
    for (std::uint32_t byte = 0; from_filler && byte < piece.bytes; ++byte) {
      to->set(piece.to.address + (byte ^ piece.twist), from->at(piece.from.address + byte));
    }
  }
}

LaneMask UninitializedCheck::tainted_lanes(const TaintedRow& row, LaneMask lanes,
                                           std::uint32_t mask) {
  LaneMask tainted = 0;
  for (const unsigned lane : EachLane(lanes))
    tainted |= (row.bits[lane] & mask) != 0 ? lane_bit(lane) : 0;
  return tainted;
}

void UninitializedCheck::executing(const Warp& warp, const Op& op, LaneMask lanes) {
  const auto found = registers_.find(&warp);
  if (found == registers_.end() || found->second.empty()) return;
  Taint& taint = found->second;
  if (const auto guard = taint.find(op.guard); guard != taint.end()) {
    const LaneMask tainted = tainted_lanes(guard->second, warp.active(), 1);
    if (tainted != 0) report_use(warp, op, tainted, "a branch", guard->second.source);
  }
  const Effect effect = warp.kernel().traits_of(op).effect;
  // A comparison whose result is masked away does no harm, as in `i < n && key[i] < x`.
  const bool decides = writes_only_predicates(warp, op);
  LaneMask passed_on = 0;
  Source source;
  for_each_row(warp, op, [&](const RegisterUse& use, Slot slot, std::uint32_t mask) {
    const auto row = taint.find(slot);
    const LaneMask tainted =
        use.reads && row != taint.end() ? tainted_lanes(row->second, lanes, mask) : 0;
    if (tainted == 0) return;
    if (use.is_address) {
      report_use(warp, op, tainted, "an address", row->second.source);
    } else if (!decides && (use.bits == 1 || effect == Effect::kSteers)) {
      report_use(warp, op, tainted, "a branch", row->second.source);
    } else if (!decides && effect == Effect::kComputes) {
      report_use(warp, op, tainted, "a calculation", row->second.source);
    } else if (effect != Effect::kCarries) {
      passed_on |= tainted;
      source = row->second.source;
    }
  });
  if (passed_on != 0 && effect == Effect::kMovesBits)
    return follow_move(warp, op, lanes, taint, source);
  for_each_row(warp, op, [&](const RegisterUse& use, Slot slot, std::uint32_t /*mask*/) {
    if (!use.writes || (passed_on == 0 && !taint.contains(slot))) return;
    TaintedRow& row = taint[slot];
    if (passed_on != 0) row.source = source;
    for (const unsigned lane : EachLane(lanes)) row.bits[lane] = has_lane(passed_on, lane) ? 1 : 0;
    if (row.bits == TaintedRow{}.bits) taint.erase(slot);
  });
}

// Runs the operation on two copies of the warp that differ in the tainted bits. The bits in which
// the results differ are tainted: no rule for each shift, mask and permutation is needed.
void UninitializedCheck::follow_move(const Warp& warp, const Op& op, LaneMask lanes, Taint& taint,
                                     const Source& source) {
  Warp plain = warp;
  Warp flipped = warp;
  for_each_row(warp, op, [&](const RegisterUse& use, Slot slot, std::uint32_t /*mask*/) {
    const auto row = taint.find(slot);
    if (!use.reads || row == taint.end()) return;
    if (use.bits == 1) {
      return flipped.set_predicate(slot, ~warp.predicate(slot),
                                   tainted_lanes(row->second, lanes, 1));
    }
    for (const unsigned lane : EachLane(lanes))
      flipped.row(slot)[lane] = warp.row(slot)[lane] ^ row->second.bits[lane];
  });
  op.execute(plain, op, lanes);
  op.execute(flipped, op, lanes);
  for_each_row(warp, op, [&](const RegisterUse& use, Slot slot, std::uint32_t mask) {
    if (!use.writes) return;
    TaintedRow& row = taint[slot];
    row.source = source;
    for (const unsigned lane : EachLane(lanes)) {
      row.bits[lane] =
          mask & (use.bits == 1 ? (plain.predicate(slot) ^ flipped.predicate(slot)) >> lane
                                : plain.row(slot)[lane] ^ flipped.row(slot)[lane]);
    }
  });
}

}  // namespace gpusim::check

#include "sim/runtime/device/gap_watch.h"

#include <algorithm>
#include <set>

#include "sim/core/machine/transfer_engine.h"
#include "sim/runtime/device/device.h"
#include "sim/runtime/device/references.h"

namespace gpusim {
namespace {

/// Stores beyond these are forgotten, and so fill no gap.
constexpr std::size_t kMostStoredRanges = 1 << 18;
/// The search of an allocation for pointers ends with so many bytes that hold none.
constexpr std::size_t kBytesWithoutPointers = 64 << 10;

}  // namespace

GapWatch::GapWatch(Device& device, const Kernel& kernel)
    : device_(device), kernel_(kernel), roles_(kernel.ops.size()) {}

void GapWatch::note(const Op& op, const Allocation* allocation, AccessKind kind,
                    std::uint64_t address, std::uint64_t bytes) {
  OpRole& role = roles_[kernel_.pc_of(op)];
  const bool reads = kind != AccessKind::kWrite;
  const bool writes = kind != AccessKind::kRead;
  if (allocation == nullptr) {
    if (reads) role.scratch_read.add(address, bytes);
    if (writes) role.scratch_written.add(address, bytes);
    return;
  }
  touched_[allocation->address] |= writes;
  has_atomics_ |= reads && writes;
  if (reads && device_.gaps().has_any(address, bytes)) role.is_source = has_read_gaps_ = true;
  if (!reads && stored_.ranges().size() < kMostStoredRanges) stored_.add(address, bytes);
}

void GapWatch::after_access(const Warp& /*warp*/, const Op& op, const Request& request,
                            const Access& access) {
  const Allocation* allocation = access.space == Space::kGlobal ? access.allocation : nullptr;
  std::uint64_t first = access.address(lowest_lane(access.lanes));
  std::uint64_t end = first;
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::uint64_t address = access.address(lane);
    if (address < first || address > end) {
      note(op, allocation, request.kind, first, end - first);
      first = end = address;
    }
    end = std::max(end, address + request.bytes);
  }
  note(op, allocation, request.kind, first, end - first);
}

void GapWatch::issued(const InFlight& flight) {
  const AccessKind writing = flight.transfer.reduces ? AccessKind::kAtomic : AccessKind::kWrite;
  for (const Piece& piece : flight.transfer.pieces) {
    for (const auto& [place, kind] :
         {std::pair(piece.from, AccessKind::kRead), std::pair(piece.to, writing)}) {
      if (place.host != nullptr)
        note(*flight.op, device_.memory().find(place.address), kind, place.address, piece.bytes);
    }
  }
}

bool GapWatch::may_explain(const Finding& finding) {
  if (!has_read_gaps_) return false;
  if (steered_.empty()) steered_ = find_steered(kernel_, roles_);
  // The two accesses of a race come first, but any waiter may be the cause of a deadlock.
  const std::size_t count = finding.kind == FindingKind::kDeadlock ? finding.sites.size() : 2;
  const auto sites = std::span(finding.sites).first(std::min(finding.sites.size(), count));
  for (Pc pc = 0; pc < steered_.size(); ++pc) {
    const auto is_here = [&, &origin = kernel_.origins[pc]](const Site& site) {
      return site.line == origin.line && site.instruction == origin.text;
    };
    if (steered_[pc] && std::ranges::any_of(sites, is_here)) return has_explained_any_ = true;
  }
  return false;
}

// What the blocks that ran have only read is taken for an input. What they have not touched may be
// the output of another block.
std::vector<const Allocation*> GapWatch::possible_outputs(
    std::span<const std::byte> parameters) const {
  const GlobalMemory& memory = device_.memory();
  std::set<const Allocation*> outputs;
  const auto add_untouched = [&](const Allocation* target) {
    if (target != nullptr && !touched_.contains(target->address) && !target->read_only)
      outputs.insert(target);
  };
  const auto add_pointees = [&](std::span<const std::byte> bytes) {
    const std::vector<Reference> references = find_references(memory, bytes);
    for (const Reference& reference : references) add_untouched(reference.target);
    return !references.empty();
  };
  add_pointees(parameters);
  for (const std::uint64_t address : kernel_.global_variables) add_untouched(memory.find(address));
  for (const auto& [address, is_written] : touched_) {
    const Allocation* allocation = memory.find(address);
    if (allocation == nullptr) continue;  // The parameters.
    if (is_written) outputs.insert(allocation);
    for (std::span<const std::byte> rest = allocation->bytes; !rest.empty();) {
      const std::span part = rest.first(std::min(rest.size(), kBytesWithoutPointers));
      rest = add_pointees(part) ? rest.subspan(part.size()) : rest.first(0);
    }
  }
  return {outputs.begin(), outputs.end()};
}

void GapWatch::settle(std::span<const std::byte> parameters, bool skipped_blocks) {
  if (skipped_blocks || has_read_gaps_) {
    for (const Allocation* output : possible_outputs(parameters))
      device_.make_gap(*output, stored_);
  }
  // An atomic's result depends on the blocks that were skipped.
  if (has_read_gaps_ || (skipped_blocks && has_atomics_)) return;
  for (const auto& [first, end] : stored_.ranges()) device_.gaps().remove(first, end - first);
}

}  // namespace gpusim

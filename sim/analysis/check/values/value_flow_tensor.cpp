// Suspect values on their way through tensor memory. A product's cell is suspect if its row of A,
// its column of B, one of their scales or its old value is.
#include <algorithm>

#include "sim/analysis/check/values/value_flow.h"
#include "sim/core/machine/tensor_memory.h"

namespace gpusim::check {
namespace {

constexpr std::uint32_t kSuspectByte = 0xFF;

}  // namespace

std::vector<SuspectBytes::Stretch> ValueFlow::read_operand(const Step& step, unsigned lane,
                                                           std::uint64_t address,
                                                           std::uint32_t bytes,
                                                           std::span<const Suspicion> suspicions) {
  std::vector<SuspectBytes::Stretch> found = read_memory(step.warp, step.op, lane, address, bytes);
  for (std::uint64_t at = address; !suspicions.empty() && at < address + bytes; ++at) {
    for (const Suspicion& suspicion : suspicions_of(suspicions, at)) {
      if (suspicion.race && has_lane(suspicion.bytes, at % kWordBytes))
        found.push_back({at, 1, {kSuspectByte, uses_.sets().of(*suspicion.race)}});
    }
  }
  return found;
}

void ValueFlow::load_cells(const Step& step, const TensorOperation& operation,
                           std::span<const Suspicion> suspicions) {
  std::vector<Doubt> results(step.uses.size());
  operation.each_route([&](const TensorRoute& route) {
    for (const auto& one : read_operand(step, route.lane, route.address, route.bytes, suspicions)) {
      Mark& word = step.state.registers.marks(step.uses[route.use])[route.lane];
      std::uint32_t bits = route.is_copy ? 0 : ~0U;
      for (std::uint64_t at = one.address; at < one.address + one.bytes; ++at)
        bits |= one.mark.bits << (8 * (at - route.address) + route.shift);
      const Causes causes = route.is_copy ? one.mark.causes : computed(one.mark.causes);
      word = {word.bits | bits, join(word.bits != 0 ? word.causes : kNoCauses, causes)};
      results[route.use] = join(results[route.use], {lane_bit(route.lane), causes});
    }
  });
  for (unsigned i = 0; i < results.size(); ++i) {
    if (results[i]) check_dead_end(step, step.uses[i], results[i]);
  }
}

void ValueFlow::store_cells(const Step& step, const TensorOperation& operation) {
  std::vector<std::span<const Mark>> data(step.uses.size());
  for (unsigned i = 0; i < data.size(); ++i) {
    if (!step.uses[i].is_address) data[i] = read(step, step.uses[i], operation.lanes);
  }
  if (std::ranges::all_of(data, &std::span<const Mark>::empty)) return;
  operation.each_route([&](const TensorRoute& route) {
    if (data[route.use].empty()) return;
    const Mark& word = data[route.use][route.lane];
    for (unsigned byte = 0; byte < route.bytes; ++byte) {
      const std::uint32_t bits = word.bits >> (route.shift + 8 * byte) & kSuspectByte;
      if (bits != 0) write_memory(step, route.lane, {route.address + byte, 1, {bits, word.causes}});
    }
  });
}

// Leaves the cells as suspect as their old values make them.
void ValueFlow::overwrite_cells(const Step& step, const TensorOperation& operation) {
  const unsigned lane = lowest_lane(operation.lanes);
  const unsigned kept = operation.accumulates ? operation.result_bytes : 0;
  for (const TensorSpan& span : operation.writes) {
    SuspectBytes& region = region_at(step.warp, lane, span.start.address);
    const std::vector<SuspectBytes::Stretch> old =
        read_memory(step.warp, step.op, lane, span.start.address, kept != 0 ? span.bytes : 0);
    region.clear(span.start.address, span.bytes);
    for (const SuspectBytes::Stretch& one : old) {
      const Mark mark{kSuspectByte, computed(one.mark.causes)};
      const std::uint64_t skipped = one.address % kCellBytes < kept ? 0 : kCellBytes;
      for (std::uint64_t cell = one.address / kCellBytes * kCellBytes + skipped;
           cell < one.address + one.bytes; cell += kCellBytes)
        region.set({cell, kept, mark}, uses_.sets());
    }
  }
}

// A shift reads what it writes, so all sources are looked at first.
void ValueFlow::compute_cells(const Step& step, const TensorOperation& operation,
                              std::span<const Suspicion> suspicions) {
  const unsigned lane = lowest_lane(operation.lanes);
  std::vector<SuspectBytes::Stretch> copied;
  std::map<std::tuple<std::uint64_t, std::uint32_t, std::uint32_t>, Causes> results;
  operation.each_flow([&](const TensorFlow& flow) {
    for (const auto& one : read_operand(step, lane, flow.from, flow.bytes, suspicions)) {
      if (flow.is_copy) {
        copied.push_back({flow.to + (one.address - flow.from), one.bytes, one.mark});
      } else {
        Causes& causes = results[{flow.to, flow.cells, flow.stride}];
        causes = join(causes, computed(one.mark.causes));
      }
    }
  });
  overwrite_cells(step, operation);
  for (const SuspectBytes::Stretch& one : copied) write_memory(step, lane, one);
  for (const auto& [cells, causes] : results) {
    const auto [first, count, stride] = cells;
    SuspectBytes& region = region_at(step.warp, lane, first);
    for (std::uint64_t cell = first; cell <= first + (count - 1) * std::uint64_t{stride};
         cell += std::max(stride, 1U)) {
      const Causes all = join(causes, region.at(cell).causes);
      region.set({cell, operation.result_bytes, {kSuspectByte, all}}, uses_.sets());
    }
  }
}

void ValueFlow::used_tensor_memory(const Warp& warp, const Op& op, const TensorOperation& operation,
                                   std::span<const Suspicion> suspicions) {
  const Step step{state_of(warp), warp, op};
  const bool reads_suspects =
      !suspicions.empty() || std::ranges::any_of(operation.reads, [&](const TensorSpan& span) {
        return region_at(warp, 0, span.start.address).any(span.start.address, span.bytes);
      });
  switch (operation.action) {
    case TensorAction::kAllocate:
      for (const TensorSpan& span : operation.writes) {
        region_at(warp, 0, span.start.address)
            .set({span.start.address, span.bytes, {uses_.follows_races() ? 0 : kSuspectByte}},
                 uses_.sets());
      }
      return;
    case TensorAction::kLoad:
      clear_results(step, operation.lanes);
      if (reads_suspects) load_cells(step, operation, suspicions);
      return;
    case TensorAction::kStore:
      overwrite_cells(step, operation);
      if (!step.state.registers.empty()) store_cells(step, operation);
      return;
    case TensorAction::kFree:
    case TensorAction::kRelinquish:
      return;
    default:
      reads_suspects ? compute_cells(step, operation, suspicions)
                     : overwrite_cells(step, operation);
  }
}

}  // namespace gpusim::check

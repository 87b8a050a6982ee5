#include "sim/analysis/check/rules/pointer_check.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

constexpr std::uint32_t kPointerBytes = 8;

std::uint64_t stack_key(std::uint64_t address, unsigned lane) {
  return (address - kLocalWindow) * kMaxLanes + lane;
}

}  // namespace

void PointerCheck::cluster_started(const Cluster& cluster) {
  if (std::exchange(watches_, true)) return;
  const Warp& warp = cluster.block(0).warps().front();
  const std::vector<Traits>& traits = warp.kernel().traits;
  for (Pc pc = 0; pc < traits.size(); ++pc) {
    if (traits[pc].follows_pointer && traits[pc].is_pure()) warp.watch(pc);
  }
}

void PointerCheck::warp_exited(const Warp& warp) {
  if (!warps_.empty()) warps_.erase(&warp);
}

void PointerCheck::executing(const Warp& warp, const Op& op, LaneMask lanes) {
  const Kernel& kernel = warp.kernel();
  const Traits& traits = kernel.traits_of(op);
  if (!traits.is_pure()) return;
  auto& registers = warps_[&warp].registers;
  const DefUse& graph = CodeGraph::of(kernel).values();
  const Pc pc = kernel.pc_of(op);
  const DefUse::Registers inputs = graph.inputs(pc);
  const std::span<const RegisterUse> uses = kernel.uses_of(op);
  Row result;
  if (traits.pointer_source != Traits::kNoVariable) {
    for (const unsigned lane : EachLane(lanes))
      result[lane] = pointee_of(warp, traits.pointer_source, lane);
  } else if (traits.offsets == Offsets::kEither && uses.back().bits == 1) {
    const LaneMask takes_first = warp.predicate(op.slots[uses.size() - 1]);
    const std::array sides{&registers[inputs[1]], &registers[inputs[0]]};
    for (const unsigned lane : EachLane(lanes))
      result[lane] = (*sides[has_lane(takes_first, lane) ? 1 : 0])[lane];
  } else {
    for (unsigned i = 0; i < inputs.size(); ++i) {
      const auto input = registers.find(inputs[i]);
      if (input == registers.end()) continue;
      const bool offsets = traits.offsets != Offsets::kEither && graph.offsets(pc, i);
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        const auto [source, frame] = input->second[lane];
        result[lane] = {address_source::sum(result[lane].source,
                                            offsets ? source : address_source::scrambled(source)),
                        result[lane].frame | frame};
      }
    }
  }
  for (const RegisterUse& use : uses) {
    if (!use.writes) continue;
    Row& row = registers[use.number];
    for (const unsigned lane : EachLane(lanes)) row[lane] = result[lane];
  }
}

void PointerCheck::accessed(const Warp& warp, const Op& op, const Request& request,
                            const Access& access) {
  Pointers& pointers = warps_[&warp];
  const Traits& traits = warp.kernel().traits_of(op);
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  const auto address = std::ranges::find_if(uses, &RegisterUse::is_address);
  if (address != uses.end() && traits.array == Traits::kNoVariable &&
      traits.variables[0] == Traits::kNoVariable) {
    const auto row = pointers.registers.find(address->number);
    if (row != pointers.registers.end())
      check_bounds(findings_, warp, op, request, access, row->second);
  }
  for (const RegisterUse& use : uses) {
    const auto row = use.writes ? pointers.registers.find(use.number) : pointers.registers.end();
    for (const unsigned lane : EachLane(row != pointers.registers.end() ? access.lanes : 0))
      row->second[lane] = {};
  }
  if (access.space == Space::kLocal) move_through_stack(pointers, warp, op, request, access);
}

void PointerCheck::move_through_stack(Pointers& pointers, const Warp& warp, const Op& op,
                                      const Request& request, const Access& access) {
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  const auto is_pointer = [](const RegisterUse& use) { return !use.is_address && use.bits == 64; };
  if (std::ranges::count_if(uses, is_pointer) * kPointerBytes != request.bytes) return;
  std::uint32_t offset = 0;
  for (const RegisterUse& use : uses) {
    if (!is_pointer(use)) continue;
    Row& row = pointers.registers[use.number];
    for (const unsigned lane : EachLane(access.lanes)) {
      const auto value = load_as<std::uint64_t>(access.host(lane) + offset);
      const std::uint64_t key = stack_key(access.address(lane) + offset, lane);
      const auto stored = pointers.stack.find(key);
      const bool is_known = stored != pointers.stack.end();
      if (use.writes) {
        if (is_known && stored->second.value == value) row[lane] = stored->second.pointee;
      } else if (is_known) {
        stored->second = {value, row[lane]};
      } else if (row[lane].source != address_source::kNumber) {
        pointers.stack[key] = {value, row[lane]};
      }
    }
    offset += kPointerBytes;
  }
}

void PointerCheck::handed_over(const Warp& warp, unsigned lane, const Handover& handover) {
  const auto found = warps_.find(&warp);
  if (found == warps_.end()) return;
  auto& [registers, stack] = found->second;
  if (handover.is_recursive && handover.kind == Handover::Kind::kReturn) {
    // The registers get back values of which nothing is known any more.
    for (auto& entry : registers) entry.second[lane] = {address_source::kMixed};
  }
  for (std::size_t i = 0; i < handover.to.size(); ++i) {
    const Handover::Value& to = handover.to[i];
    if (!to.in_memory) {
      if (const auto row = registers.find(to.where); row != registers.end()) row->second[lane] = {};
      continue;
    }
    const bool has_source = i < handover.from.size() && handover.from[i].in_memory;
    for (std::uint32_t offset = 0; offset + kPointerBytes <= to.bytes; offset += kPointerBytes) {
      const auto from =
          has_source ? stack.find(stack_key(handover.from[i].where + offset, lane)) : stack.end();
      const std::uint64_t key = stack_key(to.where + offset, lane);
      if (from != stack.end()) {
        stack.insert_or_assign(key, Stored(from->second));
      } else if (const auto old = stack.find(key); old != stack.end()) {
        old->second = {};
      }
    }
  }
}

}  // namespace gpusim::check

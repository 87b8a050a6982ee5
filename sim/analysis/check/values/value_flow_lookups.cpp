// Loads from a suspect address. One that stays within its table, whatever the suspect bits hold, is
// part of a calculation, so only its result is suspect. Such a store to a local array makes all
// that it could reach suspect.
#include <algorithm>

#include "sim/analysis/check/rules/bounds_check.h"
#include "sim/analysis/check/values/value_flow.h"

namespace gpusim::check {
namespace {

// The functions of CUDA's mathematical library take any argument. Their indices are bounded by
// branches, which ranges do not follow.
bool is_library_table(const Allocation& allocation) {
  return allocation.name.starts_with("variable '__cudart_");
}

// The same goes for their stores into their own arrays.
bool is_library_store(const Kernel& kernel, const Op& op) {
  return kernel.traits_of(op).effect == Effect::kStores &&
         kernel.origin_of(op).author == Author::kToolkit;
}

}  // namespace

bool ValueFlow::start_lookup(const Step& step, Doubt address) {
  constexpr std::uint64_t kFarthest = std::uint64_t{1} << 30;
  // A thread's own table, as in the argument reduction of sin, can harm no other thread.
  const bool is_local = reaching(step, Space::kLocal, address.lanes) == address.lanes;
  const bool stores = step.traits.effect == Effect::kStores;
  if (is_local && !stores) return true;
  if (stores && (!is_local || step.traits.array == Traits::kNoVariable)) return false;
  if (step.traits.collective || uses_.for_steering(address.causes) != address.causes) return false;
  const bool may_be_global =
      !is_local && (step.traits.space == Space::kGlobal || step.traits.space == Space::kGeneric);
  const LaneMask global =
      may_be_global ? address.lanes & ~reaching(step, Space::kShared, address.lanes) : 0;
  lookup_ = {.doubt = address};
  for (unsigned i = 0; i < step.uses.size(); ++i) {
    const RegisterUse& use = step.uses[i];
    Rehearsal::Operand operand{read_words(step.warp, step.op.slots[i], use)};
    if (!use.is_address || gather(step, use, address.lanes, operand).empty()) continue;
    for (const unsigned lane : EachLane(address.lanes)) {
      const Range range = range_of(use, operand, lane, step.warp.width());
      if (use.bits == 64 && has_lane(global, lane)) {
        // A wild address will stop the launch, so its cause must be reported now.
        const Allocation* table = launch_.memory.find(range.value);
        if (table == nullptr) return false;
        if (is_library_table(*table)) continue;
      }
      const std::uint64_t value = range.value;
      const std::uint64_t below = std::min(value - range.low, kFarthest);
      const std::uint64_t above = std::min(range.high - value, kFarthest);
      if (below + above >= kFarthest && !is_library_store(kernel_, step.op)) return false;
      lookup_.below[lane] += below;
      lookup_.above[lane] += above;
    }
  }
  lookup_.op = &step.op;
  return true;
}

void ValueFlow::check_lookup(const Warp& warp, const Request& request, const Access& access) {
  if (is_library_store(kernel_, *lookup_.op)) return;
  LaneMask straying = 0;
  for (const unsigned lane : EachLane(access.lanes & lookup_.doubt.lanes)) {
    const std::uint32_t below = lookup_.below[lane];
    const std::uint64_t bytes = std::uint64_t{below} + lookup_.above[lane] + request.bytes;
    if (!lies_in_one_variable(warp, *lookup_.op, access, lane, access.address(lane) - below, bytes))
      straying |= lane_bit(lane);
  }
  if (straying != 0) uses_.use(warp, *lookup_.op, {straying, lookup_.doubt.causes}, "an address");
}

void ValueFlow::scatter_doubt(const Step& step, unsigned lane, std::uint64_t address,
                              std::uint32_t bytes) {
  const PackedArray& array = kernel_.arrays[step.traits.array];
  const std::uint64_t home = kLocalWindow + step.warp.row(array.frame_pointer)[lane] + array.offset;
  const std::uint64_t start = std::max(home, address - lookup_.below[lane]);
  const std::uint64_t end = std::min(home + array.size, address + bytes + lookup_.above[lane]);
  const Mark mark{0xFF, computed(lookup_.doubt.causes)};
  for (std::uint64_t byte = start; byte < end; ++byte)
    region_at(step.warp, lane, byte).add(byte, mark, uses_.sets());
}

}  // namespace gpusim::check

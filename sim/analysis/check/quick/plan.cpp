#include "sim/analysis/check/quick/plan.h"

namespace gpusim::check {

bool Plan::amend(const Setback& setback) {
  // Each setback costs a part of a run, so these bound the waste.
  constexpr std::size_t kMostStampedPhases = 4;
  constexpr std::size_t kMostAllocations = 12;
  switch (setback.remedy) {
    case Setback::Remedy::kStampPhase:
      stamped_phases.insert(setback.where);
      if (stamped_phases.size() > kMostStampedPhases) shared = Care::kStamps;
      break;
    case Setback::Remedy::kSharedHistories:
      shared = Care::kHistories;
      break;
    case Setback::Remedy::kClaimReads:
      allocations[setback.where] = Care::kClaims;
      break;
    case Setback::Remedy::kStampAllocation:
      allocations[setback.where] = Care::kStamps;
      break;
    case Setback::Remedy::kAllocationHistories:
      allocations[setback.where] = Care::kHistories;
      is_serial = true;
      break;
    case Setback::Remedy::kOneThread:
      is_serial = true;
      break;
    case Setback::Remedy::kFullPassOnce:
    case Setback::Remedy::kFullPass:
      return false;
  }
  others = allocations.size() > kMostAllocations ? Care::kHistories : others;
  is_serial |= others == Care::kHistories;
  return true;
}

}  // namespace gpusim::check

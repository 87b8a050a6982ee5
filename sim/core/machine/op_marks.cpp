#include "sim/core/machine/op_marks.h"

#include <algorithm>
#include <utility>

#include "sim/core/machine/def_use.h"

namespace gpusim {
namespace {

/// A backward slice from every branch, call and guarded effect. Memory other than global counts as
/// one register, because a block's leader hands its ticket to the other threads through it.
class BranchSlice {
 public:
  explicit BranchSlice(const Kernel& kernel)
      : kernel_(kernel), values_(kernel), in_slice_(kernel.ops.size()), needed_(kernel.registers) {
    for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
      const Traits& traits = kernel.traits[pc];
      if (!traits.is_pure()) need(traits.guard);
      if (traits.effect == Effect::kSteers || traits.effect == Effect::kPasses) add(pc);
    }
    while (!pending_.empty()) {
      const RegisterNumber number = pending_.back();
      pending_.pop_back();
      for (const Pc writer : values_.writers(number)) add(writer);
    }
  }

  bool has_result_of(Pc pc) const {
    const DefUse::Registers results = values_.results(pc);
    return std::any_of(results.begin(), results.end(), [&](auto one) { return needed_[one]; });
  }

 private:
  bool reaches_own_memory(Pc pc, Effect effect) const {
    const Traits& traits = kernel_.traits[pc];
    return traits.effect == effect && traits.space != Space::kGlobal &&
           traits.space != Space::kParameter && traits.space != Space::kConstant;
  }

  void need(RegisterNumber number) {
    if (number == kNoRegister || needed_[number]) return;
    needed_[number] = true;
    pending_.push_back(number);
  }

  void add(Pc pc) {
    if (in_slice_[pc]) return;
    in_slice_[pc] = true;
    need(kernel_.traits[pc].guard);
    for (const RegisterUse& use : kernel_.uses_of(kernel_.ops[pc])) {
      if (use.reads) need(use.number);
    }
    if (!reaches_own_memory(pc, Effect::kLoads) || std::exchange(needs_memory_, true)) return;
    for (Pc store = 0; store < kernel_.ops.size(); ++store) {
      if (reaches_own_memory(store, Effect::kStores)) add(store);
    }
  }

  const Kernel& kernel_;
  DefUse values_;
  std::vector<bool> in_slice_;  // By operation.
  std::vector<bool> needed_;    // By register.
  std::vector<RegisterNumber> pending_;
  bool needs_memory_ = false;
};

const Kernel::StrongOps& strong_ops(const Kernel& kernel) {
  if (kernel.strong_ops) return *kernel.strong_ops;
  Kernel::StrongOps& found = kernel.strong_ops.emplace();
  std::optional<BranchSlice> slice;
  for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
    if (!kernel.traits[pc].is_strong && kernel.traits[pc].effect != Effect::kUpdates) continue;
    if (!slice) slice.emplace(kernel);
    (slice->has_result_of(pc) ? found.steering : found.others).push_back(pc);
  }
  return found;
}

}  // namespace

std::vector<OpMarks> switch_points(const Kernel& kernel, bool seeded) {
  std::vector<OpMarks> marks(kernel.ops.size());
  const Kernel::StrongOps& strong = strong_ops(kernel);
  for (const Pc pc : strong.steering) marks[pc] = kSwitchPoint | kSteeringOp;
  for (const Pc pc : strong.others) {
    const bool writes = kernel.traits[pc].effect != Effect::kLoads;
    if (seeded || (writes && !strong.steering.empty())) marks[pc] = kSwitchPoint;
  }
  return marks;
}

}  // namespace gpusim

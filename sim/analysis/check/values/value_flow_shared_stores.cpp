// Stores to shared memory that an unwritten value decides. Their bytes become suspect whether or
// not they happen in this run, as a register does that only one way of a branch writes.
#include "sim/analysis/check/values/value_flow.h"

namespace gpusim::check {

// Hand-written stores are there to be judged. In lockstep, the lanes that a rehearsal would have to
// run are masked off.
bool ValueFlow::follows_unsure_stores() const {
  return !uses_.follows_races() && !launch_.config.hand_written && !kernel_.hardware.lockstep;
}

bool ValueFlow::mark_guarded_store(const Step& step, Doubt guard) {
  if (!follows_unsure_stores() || step.traits.collective ||
      reaching(step, Space::kShared, guard.lanes) != guard.lanes ||
      doubt_in_inputs(step, guard.lanes, true)) {
    return false;
  }
  std::vector<Rehearsal::Operand> operands(step.uses.size());
  for (unsigned i = 0; i < operands.size(); ++i)
    operands[i].values = read_words(step.warp, step.op.slots[i], step.uses[i]);
  std::vector<Rehearsal::Target> targets;
  if (!rehearsal().find_targets(step.warp, step.op, guard.lanes, operands, targets)) return false;
  mark_unsure(step, targets, guard.causes);
  return true;
}

void ValueFlow::mark_unsure(const Step& step, std::span<const Rehearsal::Target> targets,
                            Causes causes) {
  for (const auto& [lane, address, bytes] : targets) {
    for (std::uint64_t byte = address; byte < address + bytes; ++byte) {
      region_at(step.warp, lane, byte).add(byte, {0xFF, computed(causes)}, uses_.sets());
      resident(step.warp).unsure_stores[byte] = {&step.warp, lane, computed(causes)};
    }
  }
}

// Another thread's store cannot make such bytes sound, since the unsure one may come after it.
void ValueFlow::keep_unsure(const Warp& warp, const Request& request, const Access& access) {
  const auto& stores = resident(warp).unsure_stores;
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::uint64_t address = access.address(lane);
    for (auto one = stores.lower_bound(address);
         one != stores.end() && one->first < address + request.bytes; ++one) {
      const auto& [byte, store] = *one;
      if (store.warp != &warp || store.lane != lane)
        region_at(warp, lane, byte).add(byte, {0xFF, store.causes}, uses_.sets());
    }
  }
}

void ValueFlow::barrier_completed(const Block& block) {
  // Once all of it has been written, loads need not be looked at.
  Resident& cluster = resident(block.warps().front());
  cluster.shared[block.rank()].any_at_all(kSharedWindow + shared_address(block.rank(), 0),
                                          launch_.shared_end);
  std::erase_if(cluster.unsure_stores,
                [&](const auto& entry) { return &entry.second.warp->block() == &block; });
}

}  // namespace gpusim::check

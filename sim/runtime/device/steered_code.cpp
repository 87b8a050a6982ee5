#include "sim/runtime/device/steered_code.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sim/analysis/check/values/detours.h"

namespace gpusim {
namespace {

class SteeringSearch {
 public:
  SteeringSearch(const Kernel& kernel, std::span<const OpRole> roles)
      : kernel_(kernel),
        graph_(CodeGraph::of(kernel)),
        roles_(roles),
        detours_(kernel),
        affected_(kernel.ops.size()),
        steered_(kernel.ops.size()) {}

  std::vector<bool> run() && {
    for (Pc pc = 0; pc < roles_.size(); ++pc) {
      if (roles_[pc].is_source) affect(pc);
    }
    while (!pending_.empty()) {
      const Pc pc = pending_.back();
      pending_.pop_back();
      pass_on(pc);
    }
    return std::move(steered_);
  }

 private:
  void affect(Pc pc) {
    if (!affected_[pc]) pending_.push_back(pc);
    affected_[pc] = true;
  }

  void steer(Pc pc) {
    steered_[pc] = true;
    affect(pc);
  }

  void pass_on(Pc pc) {
    const Traits& traits = kernel_.traits[pc];
    if (traits.effect == Effect::kSteers) {
      steered_[pc] = true;
      for (const Pc other : detours_.at(pc).ops) steer(other);
    }
    // The graph follows no value into a call.
    if (traits.effect == Effect::kPasses && kernel_.functions.size() > 1)
      steered_.assign(steered_.size(), true);
    const AddressHull written = roles_[pc].scratch_written;
    for (Pc other = 0; written.end != 0 && other < roles_.size(); ++other) {
      if (written.overlaps(roles_[other].scratch_read)) affect(other);
    }
    if (traits.rejoins) return;
    for (const RegisterNumber result : graph_.values().results(pc)) follow(pc, result);
  }

  // AMD's code keeps many values in one register, so this looks only as far as its next write.
  void follow(Pc writer, RegisterNumber number) {
    const std::span<const Pc> readers = graph_.values().readers(number);
    if (graph_.values().writers(number).size() == 1) {
      for (const Pc reader : readers) note_read(reader, number);
      return;
    }
    std::vector<bool>& holds = holds_.try_emplace(number, kernel_.ops.size()).first->second;
    for (std::vector pending{writer}; !pending.empty();) {
      const auto successors = graph_.successors(pending.back());
      pending.pop_back();
      for (const Pc next : successors) {
        if (holds[next]) continue;
        holds[next] = true;
        if (std::ranges::binary_search(readers, next)) note_read(next, number);
        if (!overwrites(next, number)) pending.push_back(next);
      }
    }
  }

  bool overwrites(Pc pc, RegisterNumber number) const {
    return !kernel_.traits[pc].guarded &&
           std::ranges::any_of(kernel_.uses_of(kernel_.ops[pc]), [&](const RegisterUse& use) {
             return use.number == number && use.writes && !use.writes_partly;
           });
  }

  // A guard is among no operation's uses.
  void note_read(Pc pc, RegisterNumber number) {
    bool is_data = false;
    bool is_address = false;
    for (const RegisterUse& use : kernel_.uses_of(kernel_.ops[pc])) {
      if (use.reads && use.number == number) (use.is_address ? is_address : is_data) = true;
    }
    is_address || !is_data || kernel_.traits[pc].effect == Effect::kActs ? steer(pc) : affect(pc);
  }

  const Kernel& kernel_;
  const CodeGraph& graph_;
  std::span<const OpRole> roles_;
  check::Detours detours_;
  std::vector<bool> affected_;  // What it writes may depend on the values.
  std::vector<bool> steered_;
  std::vector<Pc> pending_;
  std::map<RegisterNumber, std::vector<bool>> holds_;  // Before which operations it is affected.
};

}  // namespace

std::vector<bool> find_steered(const Kernel& kernel, std::span<const OpRole> roles) {
  return SteeringSearch(kernel, roles).run();
}

}  // namespace gpusim

// What a branch on a suspect value decides: the code that only one of its ways may run.
//
// If that code has no effect but on registers, as in a branch inside tanh, the doubt passes to
// those registers where the ways meet again. It passes likewise to local memory, and to the bytes
// of shared memory that either way may store. Otherwise the branch is a use.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "sim/analysis/check/values/rehearsal.h"
#include "sim/analysis/check/values/suspect_registers.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {

struct Detour {
  Pc branch = 0;
  std::vector<Pc> ops;               ///< Ascending. In a loop's exit, they include the branch.
  std::optional<Pc> join;            ///< None if one of the ways returns or exits first.
  std::vector<RegisterUse> results;  ///< What `ops` write, and other code may read.
  std::vector<Pc> array_stores;      ///< Those of `ops` that store into a known local array.
  bool may_have_effects = false;

  bool holds(Pc pc) const { return std::binary_search(ops.begin(), ops.end(), pc); }
};

class Detours {
 public:
  explicit Detours(const Kernel& kernel) : kernel_(kernel) {}

  const Detour& at(Pc branch);

  /// Whether one of `lanes`, which are at the branch, could come to an effect. Conditions that are
  /// not suspect are worked out, so that `if (suspect && lane < n)` has none in the other lanes.
  /// Given `shared_stores`, stores to known bytes of shared memory are listed there, and no effect.
  bool has_effects_in(const Detour& detour, const Warp& warp, LaneMask lanes,
                      SuspectRegisters& registers, Rehearsal& rehearsal,
                      std::vector<Rehearsal::Target>* shared_stores);

 private:
  class Explorer;

  bool points_to_local(RegisterNumber number);
  bool may_have_effects(Pc pc);
  bool function_has_effects(Pc entry);
  void find_ops(Detour& detour) const;
  void find_results(Detour& detour) const;

  const Kernel& kernel_;
  std::map<Pc, Detour> detours_;
  std::map<RegisterNumber, bool> local_pointers_;
  std::map<Pc, bool> functions_;  // By entry.
};

}  // namespace gpusim::check

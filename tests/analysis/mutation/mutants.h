// Ways to take one piece of synchronisation out of a PTX module. Lines keep their numbers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpusim::test {

enum class Target {
  kBarrier,  ///< Of a warp, a block or a cluster.
  kMbarrier,
  kGroupWait,
  kThreadFence,
  kProxyFence,
  kTensorMapFence,
  kWgmmaFence,
  kInitFence,  ///< fence.mbarrier_init.
  kAccess,     ///< A load, store or atomic that names its semantics or scope.
  kTensorWait,
  kTensorCommit,
  kTensorFence,
};

enum class Change { kDeleted, kCountRaised, kReadOnly, kRelaxed, kScopeNarrowed, kPlainArrival };

struct Mutant {
  struct Edit {
    std::size_t offset = 0;
    std::size_t length = 0;
    std::string text;
  };

  Target target = Target::kBarrier;
  Change change = Change::kDeleted;
  int line = 0;
  std::string mnemonic;     ///< Before the change.
  std::vector<Edit> edits;  ///< In the order of the text.

  std::string applied_to(std::string module) const;
};

std::vector<Mutant> mutants_of(std::string_view module);

std::string_view to_string(Target target);
std::string_view to_string(Change change);

}  // namespace gpusim::test

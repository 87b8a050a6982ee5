// Where values that nothing wrote came from. A source outlasts its launch and its module, because
// the value may lie in global memory until a later launch or the host uses it.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/values/causes.h"

namespace gpusim::check {

struct Source {
  enum class Kind : std::uint8_t {
    kMemory,
    kRegister,
    kAbsentLane,
    kFailedRequest,  ///< The block number in its answer.
    kStore,          ///< No source of doubt; see CauseSets::Set::store.
  };

  Kind kind = Kind::kMemory;
  std::string kernel;
  Site site;         ///< The latest time that it happened, which a use most likely follows.
  std::string what;  ///< Names the bytes or the register.
  /// The load is in a race that has been reported. So its bytes may just have been written late.
  bool is_explained = false;

  const Rule& rule() const;
  /// Fills in the message and the help, and adds the site. `use` is as in "an address".
  void describe(Finding& finding, std::string_view use) const;
};

class Sources {
 public:
  /// There is one source for each kind and source line of a kernel.
  SourceId find(Source::Kind kind, const Kernel& kernel, const Op& op);
  /// For a read of memory by an operator that the host computes, at this line of the program.
  SourceId find(const Site& call);
  Source& operator[](SourceId id) { return sources_[id]; }

  /// Sets is_explained for the loads that the kernel's races among `findings` name.
  void explain_by_races(const Kernel& kernel, std::span<const Finding> findings);

  CauseSets sets;

 private:
  std::vector<Source> sources_;
  std::map<std::tuple<Source::Kind, std::string, std::string, int>, SourceId> ids_;
};

}  // namespace gpusim::check

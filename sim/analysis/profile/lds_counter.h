#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/analysis/profile/wavefront_tally.h"
#include "sim/core/machine/access.h"

namespace gpusim {

/// Counts each operation's passes through AMD's LDS, where its lane groups are known.
class LdsCounter {
 public:
  explicit LdsCounter(LdsTarget target) : target_(target) {}

  void count(const Warp& warp, const Op& op, const Request& request, const Access& access);

  void add(const LdsCounter& other, bool of_one_launch);
  LdsTarget target() const { return target_; }
  std::uint64_t total() const { return total_wavefronts(tallies_); }
  void add_to(LineTotals& lines) const { add_wavefronts(tallies_, lines); }
  /// Which of the instructions that ran were left out, or counted by a doubtful rule.
  std::vector<std::string> caveats() const;

 private:
  struct Tally : WavefrontTally {
    bool is_started = false;
    std::optional<BankRule> rule;
    /// The latest access, moved by whole words so that its lowest address is in word 0.
    LaneAccess pattern{.lanes = 0};
  };

  void start(Tally& tally, std::string_view mnemonic, unsigned bytes);

  LdsTarget target_;
  PerOp<Tally> tallies_;
  std::set<std::string_view> left_out_;
  std::set<std::string_view> unconfirmed_;
};

}  // namespace gpusim

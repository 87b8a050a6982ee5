#pragma once

#include "gpusim/report.h"
#include "sim/analysis/profile/lds_counter.h"
#include "sim/analysis/profile/sector_counter.h"
#include "sim/analysis/profile/wavefront_counter.h"
#include "sim/core/machine/observer.h"

namespace gpusim {

/// Totals the shared-memory wavefronts and, if `by_line`, makes the whole memory profile.
class Profiler final : public Observer {
 public:
  Profiler(bool by_line, std::string_view arch);

  void after_access(const Warp& warp, const Op& op, const Request& request,
                    const Access& access) override {
    if (access.space == Space::kShared || by_line_) count(warp, op, request, access);
  }
  void issued(const InFlight& flight) override;

  /// The kernels that ran must still exist.
  void add_to(Report& report) const;

 private:
  friend class ProfilerTeam;

  Profiler(bool by_line, std::optional<LdsTarget> lds);
  void add(const Profiler& other, bool of_one_launch);

  void count(const Warp& warp, const Op& op, const Request& request, const Access& access);

  bool by_line_;
  WavefrontCounter wavefronts_;
  std::optional<LdsCounter> lds_;  ///< On AMD targets, in place of wavefronts_.
  SectorCounter sectors_;
};

/// Profilers for the threads of one launch.
class ProfilerTeam {
 public:
  explicit ProfilerTeam(Profiler& total) : total_(total) {}

  Profiler& recruit();
  /// Adds their counts to the total.
  void hand_in();

 private:
  Profiler& total_;
  std::list<Profiler> members_;
};

}  // namespace gpusim

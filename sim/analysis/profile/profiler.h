#pragma once

#include "gpusim/report.h"
#include "sim/analysis/profile/lds_counter.h"
#include "sim/analysis/profile/sector_counter.h"
#include "sim/analysis/profile/wavefront_counter.h"
#include "sim/core/machine/observer.h"

namespace gpusim {

/// Totals the shared-memory wavefronts and, if `by_line`, makes the whole memory profile.
class Profiler : public Observer {
 public:
  Profiler(bool by_line, std::string_view arch);

  void after_access(const Warp& warp, const Op& op, const Request& request,
                    const Access& access) override;
  void issued(const InFlight& flight) override;

  /// The kernels that ran must still exist.
  void add_to(Report& report) const;

 private:
  bool by_line_;
  WavefrontCounter wavefronts_;
  std::optional<LdsCounter> lds_;  ///< On AMD targets, in place of wavefronts_.
  SectorCounter sectors_;
};

}  // namespace gpusim

#include "sim/profile/profiler.h"

#include <utility>

#include "sim/machine/generated.h"
#include "sim/machine/warp.h"

namespace gpusim {

void Profiler::after_access(const Warp& warp, const Op& op, const Request& request,
                            const Access& access) {
  if (is_generated(warp.kernel(), op)) return;
  if (access.space == Space::kShared) {
    wavefronts_.count(warp, op, request, access);
  } else if (by_line_ && access.space == Space::kGlobal) {
    sectors_.count(warp, op, request, access);
  }
}

void Profiler::issued(const InFlight& flight) {
  if (by_line_) sectors_.count(flight);
}

void Profiler::add_to(Report& report) const {
  report.stats.shared_wavefronts = wavefronts_.total();
  if (!by_line_) return;
  LineTotals lines;
  wavefronts_.add_to(lines);
  sectors_.add_to(lines);
  report.profile = std::move(lines).worst_first();
}

}  // namespace gpusim

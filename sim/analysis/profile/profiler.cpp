#include "sim/analysis/profile/profiler.h"

#include <utility>

#include "sim/core/machine/generated.h"
#include "sim/core/machine/warp.h"
#include "sim/isa/amd/lds_target.h"

namespace gpusim {

Profiler::Profiler(bool by_line, std::string_view arch) : by_line_(by_line) {
  if (const std::optional<LdsTarget> target = amd::lds_target_of(arch)) lds_.emplace(*target);
}

void Profiler::after_access(const Warp& warp, const Op& op, const Request& request,
                            const Access& access) {
  if (is_generated(warp.kernel(), op)) return;
  if (access.space == Space::kShared) {
    lds_ ? lds_->count(warp, op, request, access) : wavefronts_.count(warp, op, request, access);
  } else if (by_line_ && access.space == Space::kGlobal) {
    sectors_.count(warp, op, request, access);
  }
}

void Profiler::issued(const InFlight& flight) {
  if (by_line_) sectors_.count(flight);
}

void Profiler::add_to(Report& report) const {
  report.stats.shared_wavefronts = lds_ ? lds_->total() : wavefronts_.total();
  if (!by_line_) return;
  LineTotals lines;
  wavefronts_.add_to(lines);
  if (lds_) {
    lds_->add_to(lines);
    for (std::string& caveat : lds_->caveats()) report.notes.push_back(std::move(caveat));
  }
  sectors_.add_to(lines);
  report.profile = std::move(lines).worst_first();
}

}  // namespace gpusim

#include "sim/analysis/profile/profiler.h"

#include <utility>

#include "sim/core/machine/generated.h"
#include "sim/core/machine/warp.h"
#include "sim/isa/amd/lds_target.h"

namespace gpusim {

Profiler::Profiler(bool by_line, std::string_view arch)
    : Profiler(by_line, amd::lds_target_of(arch)) {}

Profiler::Profiler(bool by_line, std::optional<LdsTarget> lds)
    : by_line_(by_line), wavefronts_(by_line) {
  if (lds) lds_.emplace(*lds);
}

void Profiler::add(const Profiler& other, bool of_one_launch) {
  wavefronts_.add(other.wavefronts_, of_one_launch);
  if (lds_ && other.lds_) lds_->add(*other.lds_, of_one_launch);
  sectors_.add(other.sectors_);
}

Profiler& ProfilerTeam::recruit() {
  const auto lds = total_.lds_ ? std::optional(total_.lds_->target()) : std::nullopt;
  return members_.emplace_back(Profiler(total_.by_line_, lds));
}

void ProfilerTeam::hand_in() {
  for (; members_.size() > 1; members_.pop_back()) members_.front().add(members_.back(), true);
  if (!members_.empty()) total_.add(members_.front(), false);
}

void Profiler::count(const Warp& warp, const Op& op, const Request& request, const Access& access) {
  if (is_generated(warp.kernel(), op)) return;
  if (access.space == Space::kShared) {
    lds_ ? lds_->count(warp, op, request, access) : wavefronts_.count(warp, op, request, access);
  } else if (access.space == Space::kGlobal) {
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

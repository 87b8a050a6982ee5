#include "sim/analysis/check/quick/shared_watch.h"

#include "sim/core/base/bytes.h"
#include "sim/core/machine/launch_context.h"

namespace gpusim::check {

SharedWatch::SharedWatch(const LaunchContext& launch, const Plan& plan, Habits& habits)
    : plan_(plan),
      habits_(habits),
      bytes_(round_up(launch.shared_end, 16)),
      shift_(std::bit_width(bytes_ / 64)) {}

void SharedWatch::phase_started(Pc barrier) {
  constexpr unsigned kLoadsToWatch = 256;
  if (read_ != 0) habit_->loads_to_watch = 0;
  const auto [entry, is_new] = habits_.try_emplace(barrier, Habit{0, kLoadsToWatch});
  phase_ = barrier;
  habit_ = &entry->second;
  if (is_new && (plan_.shared != Care::kGuess || plan_.stamped_phases.contains(barrier)))
    habit_->rewritten = ~Segments{0};
  stamped_ = habit_->loads_to_watch != 0 ? ~Segments{0} : habit_->rewritten;
  unstamped_ = read_ = written_ = 0;
}

void SharedWatch::stamp(BlockTime& time, const Warp& warp, const Op& op, const Request& request,
                        const Access& access, Segments segments) {
  if (request.kind == AccessKind::kRead) {
    read_ |= segments;
    if (habit_->loads_to_watch != 0 && --habit_->loads_to_watch == 0)
      stamped_ = habit_->rewritten | written_;
  } else {
    if ((segments & unstamped_) != 0) throw Setback{Setback::Remedy::kStampPhase, phase_};
    habit_->rewritten |= segments & read_;
    written_ |= segments;
    stamped_ |= segments;
  }
  cells_.cover(bytes_);
  cells_.suit(request, access);
  const Stamper stamper(time, warp,
                        request.kind == AccessKind::kRead    ? Mode::kRead
                        : request.kind == AccessKind::kWrite ? Mode::kWrite
                                                             : Mode::kUpdate,
                        warp.kernel().traits_of(op).collective);
  const std::uint32_t base = shared_offset(access.base.address);
  const unsigned cells_per_lane = request.bytes >> cells_.shift();
  bool is_ordered = true;
  access.each_run([&](LaneRun run) {
    is_ordered &= stamper.touch(
        cells_.of(base + access.offsets[run.first], run.bytes(request.bytes)), run, cells_per_lane);
  });
  if (!is_ordered) throw Setback{Setback::Remedy::kSharedHistories};
}

}  // namespace gpusim::check

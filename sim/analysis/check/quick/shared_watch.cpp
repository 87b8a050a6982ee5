#include "sim/analysis/check/quick/shared_watch.h"

#include "sim/core/base/bytes.h"
#include "sim/core/machine/launch_context.h"

namespace gpusim::check {
namespace {

constexpr auto kRead = static_cast<std::size_t>(AccessKind::kRead);
constexpr auto kWrite = static_cast<std::size_t>(AccessKind::kWrite);
constexpr auto kAtomic = static_cast<std::size_t>(AccessKind::kAtomic);
constexpr SharedWatch::Segments kEverywhere = ~SharedWatch::Segments{0};

}  // namespace

SharedWatch::SharedWatch(const LaunchContext& launch, const Plan& plan, Habits& habits)
    : plan_(plan),
      habits_(habits),
      bytes_(round_up(launch.shared_end, 16)),
      shift_(std::bit_width(bytes_ / 64)) {}

void SharedWatch::phase_started(Pc barrier) {
  constexpr unsigned kAccessesToWatch = 256;
  if ((stamped_[kRead] | stamped_[kAtomic]) != 0) habit_->accesses_to_watch = 0;
  const auto [entry, is_new] = habits_.try_emplace(barrier, Habit{{}, kAccessesToWatch});
  phase_ = barrier;
  habit_ = &entry->second;
  if (is_new && (plan_.shared != Care::kGuess || plan_.stamped_phases.contains(barrier)))
    habit_->disturbed.fill(kEverywhere);
  stamped_ = unstamped_ = {};
  needs_stamps_.fill(kEverywhere);
  if (habit_->accesses_to_watch == 0) stop_watching();
}

void SharedWatch::stop_watching() {
  needs_stamps_[kRead] = habit_->disturbed[kRead] | stamped_[kWrite] | stamped_[kAtomic];
  needs_stamps_[kAtomic] = habit_->disturbed[kAtomic] | stamped_[kWrite] | stamped_[kRead];
}

void SharedWatch::stamp(BlockTime& time, const Warp& warp, const Op& op, const Request& request,
                        const Access& access, Segments segments) {
  const auto kind = static_cast<std::size_t>(request.kind);
  for (const std::size_t other : {kRead, kAtomic}) {
    if (other == kind) continue;
    if ((segments & unstamped_[other]) != 0) throw Setback{Setback::Remedy::kStampPhase, phase_};
    habit_->disturbed[other] |= segments & stamped_[other];
    needs_stamps_[other] |= segments;
  }
  stamped_[kind] |= segments;
  if (kind != kWrite && habit_->accesses_to_watch != 0 && --habit_->accesses_to_watch == 0)
    stop_watching();
  cells_.cover(bytes_);
  cells_.suit(request, access);
  const Stamper stamper(time, warp,
                        request.kind == AccessKind::kRead    ? Mode::kRead
                        : request.kind == AccessKind::kWrite ? Mode::kWrite
                                                             : Mode::kUpdate,
                        warp.kernel().traits_of(op).collective);
  const bool is_ordered =
      stamper.touch(cells_, shared_offset(access.base.address), request.bytes, access);
  if (!is_ordered) throw Setback{Setback::Remedy::kSharedHistories};
}

}  // namespace gpusim::check

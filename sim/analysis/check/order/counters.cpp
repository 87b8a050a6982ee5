#include "sim/analysis/check/order/counters.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpusim::check {
namespace {

constexpr Rule kUnwaitedLoad{"unwaited-load", FindingKind::kAsyncHazard};

}  // namespace

WaitQueues wait_queues_that(const Kernel& kernel, const Op& op, bool WaitQueue::*property) {
  WaitQueues wait_queues = 0;
  for (const unsigned wait_queue : EachLane(kernel.traits_of(op).wait_queues)) {
    if (kernel.wait_queues[wait_queue].*property) wait_queues |= 1U << wait_queue;
  }
  return wait_queues;
}

Counters::Counters(const Kernel& kernel, Actor first_actor)
    : kernel_(&kernel),
      first_actor_(first_actor),
      progress_(kernel.wait_queues.size()),
      writers_(kernel.registers) {}

void Counters::executing(Findings& findings, const Warp& warp, const Op& op, LaneMask lanes) {
  if (lanes == 0) return;
  const std::span<const RegisterUse> uses = kernel_->uses_of(op);
  for (const RegisterUse& use : uses) {
    if (writers_[use.number].op != nullptr) check(findings, warp, op, use);
  }
  const WaitQueues wait_queues = kernel_->traits_of(op).wait_queues;
  if (wait_queues == 0) return;
  Writer writer{&op};
  auto number = writer.numbers.begin();
  for (const unsigned wait_queue : EachLane(wait_queues)) {
    Progress& progress = progress_[wait_queue];
    *number++ = ++progress.issued;
    progress.recent[progress.issued % kRemembered] = &op;
  }
  for (const RegisterUse& use : uses) {
    if (use.writes) writers_[use.number] = writer;
  }
}

void Counters::check(Findings& findings, const Warp& warp, const Op& op, const RegisterUse& use) {
  const Writer writer = std::exchange(writers_[use.number], {});
  // A load may overwrite a pending result of its own queue, if that queue returns in order.
  const WaitQueues excused =
      use.reads ? 0 : wait_queues_that(*kernel_, op, &WaitQueue::counts_in_order);
  auto number = writer.numbers.begin();
  for (const unsigned index : EachLane(kernel_->traits_of(*writer.op).wait_queues)) {
    const auto wait_queue = static_cast<WaitQueues>(1U << index);
    const Epoch its_number = *number++;
    if (is_over(wait_queue, its_number) || (wait_queue & excused) != 0) continue;
    return findings.add(kUnwaitedLoad, *kernel_, op, *writer.op, [&](Finding& finding) {
      finding.message =
          fmt::format("{} is {} while a load may still be writing it",
                      kernel_->register_name(use.number), use.reads ? "read" : "overwritten");
      finding.sites = {warp.site(op, warp.active(), use.reads ? "this read" : "this write"),
                       warp.site(*writer.op, warp.active(), "the load was issued here")};
      finding.help = explain(wait_queue, its_number);
    });
  }
}

Moment Counters::note_access(WaitQueues wait_queue) {
  Progress& progress = progress_[lowest_lane(wait_queue)];
  progress.last_access = progress.issued;
  return {first_actor_ + lowest_lane(wait_queue), progress.issued};
}

void Counters::wait(WarpOrder& order, const Op& op, WaitQueues wait_queues,
                    std::uint32_t allowed_pending) {
  for (const unsigned wait_queue : EachLane(wait_queues)) {
    Progress& progress = progress_[wait_queue];
    progress.wait = &op;
    progress.allowed_pending = allowed_pending;
    progress.issued_at_wait = progress.issued;
    if (progress.issued - progress.over <= allowed_pending) continue;
    if (allowed_pending != 0 && !kernel_->wait_queues[wait_queue].counts_in_order) continue;
    const bool frees_memory = progress.last_access > progress.over;
    progress.over = progress.issued - allowed_pending;
    if (frees_memory) order.learn(kAllLanes, {first_actor_ + wait_queue, progress.over});
  }
}

bool Counters::has_unwaited_access() const {
  return std::any_of(progress_.begin(), progress_.end(),
                     [](const Progress& each) { return each.last_access > each.over; });
}

Knowledge Counters::all_issued(WaitQueues wait_queues) const {
  return Knowledge{}.with_events([&](LocalClock& clock) {
    for (const unsigned wait_queue : EachLane(wait_queues)) {
      clock.raise(first_actor_ + wait_queue, kAllLanes, progress_[wait_queue].issued);
    }
  });
}

std::string Counters::describe_queue(const Progress& progress, Epoch number) const {
  constexpr Epoch kMostShown = 8;
  const Epoch forgotten = progress.issued - std::min(progress.issued, kRemembered);
  const Epoch first =
      std::max({progress.over + 1, number - std::min(number, kMostShown / 2), forgotten + 1});
  const Epoch last = std::min(progress.issued, first + kMostShown - 1);
  std::string text =
      first > progress.over + 1 ? fmt::format("{} older", first - progress.over - 1) : "";
  for (Epoch at = first; at <= last; ++at) {
    text +=
        (text.empty() ? "" : ", ") + describe_line(*kernel_, *progress.recent[at % kRemembered]);
    if (at == number) text += " (this one)";
  }
  return last < progress.issued ? fmt::format("{}, {} newer", text, progress.issued - last) : text;
}

std::string Counters::explain(WaitQueues wait_queue, Epoch number) const {
  const Progress& progress = progress_of(wait_queue);
  const WaitQueue& kind = kernel_->wait_queues[lowest_lane(wait_queue)];
  const auto wait_for = [&](Epoch count) {
    return fmt::format(fmt::runtime(kind.wait), kind.counts_in_order ? count : 0);
  };
  if (progress.over >= number) {
    return fmt::format(
        "its wave has waited for it on {}, but too late: the wait at {} must come before the "
        "barrier",
        kind.counter, describe_line(*kernel_, *progress.wait));
  }
  const std::string queue = fmt::format("{}'s queue holds, oldest first: {}. ", kind.counter,
                                        describe_queue(progress, number));
  const std::string_view why = kind.counts_in_order ? "" : ", since these return in any order";
  if (progress.wait == nullptr || progress.issued_at_wait < number) {
    return fmt::format("{}Nothing has waited for it: it needs `{}`{}", queue,
                       wait_for(progress.issued - number), why);
  }
  return fmt::format("{}The wait at {} leaves {} pending: it needs `{}` there{}", queue,
                     describe_line(*kernel_, *progress.wait), progress.allowed_pending,
                     wait_for(progress.issued_at_wait - number), why);
}

}  // namespace gpusim::check

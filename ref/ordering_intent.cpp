#include "ref/ordering_intent.h"

#include <algorithm>

namespace gpusim::ref::ordering {
namespace {

bool synchronizes(const Event& event) {
  return event.releases() || event.signal.bytes > 0 || event.action == Action::kFence ||
         event.action == Action::kProxyFence || event.action == Action::kArrive ||
         event.action == Action::kArriveAfterCopies;
}

// Whether the warp's last synchronisation was a releasing fence, in one of the lanes that write.
bool follows_fence(const Execution& events, const Event& write) {
  int latest = 0;
  for (const Event& event : events) {
    if (event.thread.same_warp(write.thread) && event.line < write.line && synchronizes(event))
      latest = std::max(latest, event.line);
  }
  return std::any_of(events.begin(), events.end(), [&](const Event& fence) {
    return fence.line == latest && fence.action == Action::kFence && fence.releases() &&
           fence.thread.same_warp(write.thread) && executes(events, fence.thread, write.line);
  });
}

// The write whose value `read` returned, or null.
const Event* source_of(const Execution& events, const Event& read) {
  const Event* latest = nullptr;
  for (const Event& write : events) {
    if (write.writes() && write.place.overlaps(read.place) && write.time < read.time &&
        (latest == nullptr || write.time > latest->time))
      latest = &write;
  }
  return latest;
}

// A flag that is written after the data, and read before it, was meant to publish it.
Answer told_by_flags(const Execution& events, const Event& write, const Event& read) {
  Answer answer = Answer::kNo;
  for (const Event& poll : events) {
    if (!poll.strong() || !poll.reads() || poll.line == read.line || poll.time > read.time ||
        poll.thread.cluster != read.thread.cluster)
      continue;
    for (const Event& flag : events) {
      if (!flag.strong() || !flag.writes() || !flag.place.overlaps(poll.place) ||
          flag.thread.block != write.thread.block || flag.line == write.line ||
          flag.time < write.time || flag.time > poll.time)
        continue;
      // Only writes advance the time, so it takes the lines to show that the poll came first.
      if (flag.thread == write.thread && poll.thread == read.thread && poll.line < read.line &&
          poll.use == Use::kPolled && !flag.thread.same_warp(poll.thread) &&
          source_of(events, poll) == &flag)
        return Answer::kYes;
      answer = Answer::kPerhaps;
    }
  }
  return answer;
}

// Whether the reader has waited for another word, or tested one for equality.
Answer follows_flag(const Execution& events, const Event& read) {
  Answer answer = Answer::kNo;
  for (const Event& poll : events) {
    if (!poll.strong() || (poll.use != Use::kPolled && poll.use != Use::kTested) ||
        poll.line == read.line || poll.time > read.time ||
        poll.thread.cluster != read.thread.cluster)
      continue;
    const Event* flag = source_of(events, poll);
    if (poll.thread == read.thread && poll.line < read.line && poll.action == Action::kLoad &&
        poll.use == Use::kPolled && flag != nullptr && flag->strong() &&
        !flag->thread.same_warp(poll.thread))
      return Answer::kYes;
    answer = Answer::kPerhaps;
  }
  return answer;
}

/// What a stale value must not do. Each includes those before it.
enum class Forbidden { kNothing, kToBeStored, kToSelect, kToSteer };

// The table in docs/checks.md, row by row.
Forbidden forbidden(const Execution& events, const Event& write, const Event& read, bool told,
                    bool after_flag) {
  const bool near = write.place.shared() || write.thread.block == read.thread.block;
  const bool fenced = follows_fence(events, write);
  if (told && !write.sums())
    return write.updates() || fenced ? Forbidden::kToSelect : Forbidden::kToSteer;
  if (write.updates() && !write.sums()) return Forbidden::kNothing;
  if (write.sums() || fenced)
    return near || after_flag ? Forbidden::kToBeStored : Forbidden::kNothing;
  if (near) return Forbidden::kToSteer;
  return read.is_volatile ? Forbidden::kToSelect : Forbidden::kNothing;
}

bool does(Use use, Forbidden forbidden) {
  return (use == Use::kData && forbidden >= Forbidden::kToBeStored) ||
         (use == Use::kTested && forbidden >= Forbidden::kToSelect) ||
         (use == Use::kSteers && forbidden >= Forbidden::kToSteer);
}

}  // namespace

Answer needs_fresh_value(const Execution& events, const Event& write, const Event& read) {
  if (write.sem != Sem::kRelaxed || read.sem != Sem::kRelaxed) return Answer::kNo;
  const Answer told = told_by_flags(events, write, read);
  const Answer after_flag = follows_flag(events, read);
  const auto is_error = [&](Answer least) {
    return does(read.use, forbidden(events, write, read, told >= least, after_flag >= least));
  };
  if (is_error(Answer::kYes)) return Answer::kYes;
  return is_error(Answer::kPerhaps) ? Answer::kPerhaps : Answer::kNo;
}

Answer wipes_out(const Execution& events, const Event& reset, const Event& other) {
  const auto is_bare_store = [&](const Event& store) {
    return store.action == Action::kStore && store.sem == Sem::kRelaxed &&
           !follows_fence(events, store);
  };
  if (!reset.stores_zero || !is_bare_store(reset)) return Answer::kNo;
  if (other.sums()) return Answer::kYes;
  if (!is_bare_store(other) || other.line == reset.line || other.thread.block != reset.thread.block)
    return Answer::kNo;
  // The later of two stores is harmless if it finds its own value, which a third write may decide.
  const auto [first, last] = std::minmax(reset.time, other.time);
  const bool has_third =
      std::ranges::any_of(events, [&, first = first, last = last](const Event& write) {
        return write.writes() && write.place.overlaps(reset.place) &&
               (write.is_copy() || (first < write.time && write.time < last));
      });
  if (has_third) return Answer::kPerhaps;
  return other.stores_zero ? Answer::kNo : Answer::kYes;
}

}  // namespace gpusim::ref::ordering

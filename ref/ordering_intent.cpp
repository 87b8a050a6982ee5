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
Intent told_by_flags(const Execution& events, const Event& write, const Event& read) {
  Intent intent = Intent::kFlag;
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
          poll.use == Use::kTested && !flag.thread.same_warp(poll.thread) &&
          source_of(events, poll) == &flag)
        return Intent::kData;
      intent = Intent::kPerhapsData;
    }
  }
  return intent;
}

}  // namespace

Intent intent_of(const Execution& events, const Event& write, const Event& read) {
  if (write.sem != Sem::kRelaxed || read.sem != Sem::kRelaxed || read.use != Use::kData)
    return Intent::kFlag;
  const bool is_counter_or_flag = write.updates() || follows_fence(events, write);
  const bool meant_to_be_near =
      write.place.shared() || read.is_volatile || write.thread.block == read.thread.block;
  return meant_to_be_near && !is_counter_or_flag ? Intent::kData
                                                 : told_by_flags(events, write, read);
}

}  // namespace gpusim::ref::ordering

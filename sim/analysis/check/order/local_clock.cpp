#include "sim/analysis/check/order/local_clock.h"

#include <algorithm>

namespace gpusim::check {

LaneMask LocalClock::leading_lanes(Actor actor, Epoch epoch) const {
  const Lead wanted{actor, epoch, 0};
  const auto after = std::partition_point(leads_.begin(), leads_.end(),
                                          [&](const Lead& lead) { return !wanted.precedes(lead); });
  return after != leads_.begin() && after[-1].actor == actor ? after[-1].lanes : 0;
}

// Gives each lead the lanes of its actor's later ones, and drops those that then say nothing. One
// that has all lanes becomes the floor. The range must be in order, and hold whole actors.
void LocalClock::tidy(Leads::iterator first, Leads::iterator last) {
  auto end = first;
  for (auto at = first; at != last; ++at) {
    Lead lead = *at;
    if (lead.epoch <= floor_[lead.actor]) continue;
    if (end != first && end[-1].actor == lead.actor) {
      if ((lead.lanes & ~end[-1].lanes) == 0) continue;
      lead.lanes |= end[-1].lanes;
      if (end[-1].epoch == lead.epoch) --end;
    }
    if (lead.lanes == kAllLanes) {
      floor_[lead.actor] = lead.epoch;
    } else {
      *end++ = lead;
    }
  }
  leads_.erase(end, last);
}

void LocalClock::raise(Actor actor, LaneMask lanes, Epoch epoch) {
  if (actor >= floor_.size()) floor_.resize(actor + 1);
  if (floor_[actor] >= epoch || lanes == 0) return;
  if (lanes == kAllLanes && leads_.empty()) return void(floor_[actor] = epoch);
  const Lead added{actor, epoch, lanes};
  auto first = std::partition_point(leads_.begin(), leads_.end(),
                                    [&](const Lead& lead) { return lead.precedes(added); });
  if (lanes == kAllLanes) {
    floor_[actor] = epoch;
  } else {
    first = leads_.insert(first, added);
  }
  auto last = first;
  while (first != leads_.begin() && first[-1].actor == actor) --first;
  while (last != leads_.end() && last->actor == actor) ++last;
  tidy(first, last);
}

void LocalClock::forget(Actor first, Actor end) {
  for (Actor actor = first; actor < end && actor < floor_.size(); ++actor) floor_[actor] = 0;
  const auto is_among = [&](const Lead& lead) { return lead.actor >= first && lead.actor < end; };
  leads_.erase(std::remove_if(leads_.begin(), leads_.end(), is_among), leads_.end());
}

bool LocalClock::includes(const LocalClock& other) const {
  if (other.floor_.size() > floor_.size()) return false;
  // With no early exit, the compiler makes vector code of this.
  Epoch behind = 0;
  for (std::size_t actor = 0; actor < other.floor_.size(); ++actor)
    behind |= floor_[actor] < other.floor_[actor] ? 1 : 0;
  if (behind != 0) return false;
  auto after = leads_.begin();
  for (const Lead& theirs : other.leads_) {
    if (theirs.epoch <= floor_[theirs.actor]) continue;
    while (after != leads_.end() && !theirs.precedes(*after)) ++after;
    if (after == leads_.begin() || after[-1].actor != theirs.actor ||
        (theirs.lanes & ~after[-1].lanes) != 0) {
      return false;
    }
  }
  return true;
}

void LocalClock::merge(const LocalClock& other) {
  if (other.floor_.size() > floor_.size()) floor_.resize(other.floor_.size());
  for (std::size_t actor = 0, actors = other.floor_.size(); actor < actors; ++actor) {
    // By value, since GCC does not vectorise the references of std::max.
    const Epoch mine = floor_[actor];
    const Epoch theirs = other.floor_[actor];
    floor_[actor] = mine > theirs ? mine : theirs;
  }
  if (leads_.empty() && other.leads_.empty()) return;
  // From the back, so that it needs no second list.
  std::size_t mine = leads_.size();
  std::size_t theirs = other.leads_.size();
  leads_.resize(mine + theirs);
  for (auto to = leads_.end(); theirs != 0;) {
    const bool takes_mine = mine != 0 && other.leads_[theirs - 1].precedes(leads_[mine - 1]);
    *--to = takes_mine ? leads_[--mine] : other.leads_[--theirs];
  }
  tidy(leads_.begin(), leads_.end());
}

LocalClockPtr join_distinct(const LocalClockPtr& a, const LocalClockPtr& b) {
  if (b->includes(*a)) return b;
  if (a->includes(*b)) return a;
  LocalClockPtr both = a;
  writable(both).merge(*b);
  return both;
}

void join_into(LocalClockPtr& clock, const LocalClockPtr& more) {
  if (!more || clock == more) return;
  if (clock && clock->is_unique()) return writable(clock).merge(*more);
  clock = join(clock, more);
}

}  // namespace gpusim::check

#include "sim/analysis/check/program/launch_order.h"

#include <algorithm>

#include "sim/analysis/check/access/under_way.h"
#include "sim/analysis/check/order/flags.h"
#include "sim/analysis/check/order/release_acquire.h"
#include "sim/analysis/check/program/task_conflict.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

GridClockPtr as_clock(const Past& past) {
  return past.tasks ? with_clock(past.published, kChains, past.tasks) : past.published;
}

/// Knowledge of `clock` in these planes.
Knowledge in_planes(const GridClockPtr& clock, std::initializer_list<Plane> planes) {
  Knowledge::Clocks clocks;
  for (const Plane plane : planes) clocks[plane].others = clock;
  return Knowledge(std::move(clocks));
}

}  // namespace

void LaunchOrder::Region::note_pages(std::uint64_t origin, std::span<const Run> runs) {
  const auto note = [&](std::uint64_t first, std::uint64_t end) {
    for (std::uint64_t page = first / kPageWords; page * kPageWords < end; ++page) {
      if (std::exchange(is_touched[page], true) == 0) touched.push_back(page);
    }
  };
  if (runs.empty()) return;
  const std::uint64_t first = origin + runs.front().word;
  const std::uint64_t end = origin + runs.back().word + runs.back().count;
  if (end - first <= kPageWords) return note(first, end);
  for (const Run& run : runs) note(origin + run.word, origin + run.word + run.count);
}

LaunchOrder::Region& LaunchOrder::region_of(const Allocation& allocation) {
  constexpr std::uint64_t kScatter = 0x9E37'79B9'7F4A'7C15;
  Region*& recent = recent_[allocation.address * kScatter >> 60];
  if (recent != nullptr && recent->allocation == &allocation) return *recent;
  recent = &regions_[&allocation];
  if (recent->allocation == nullptr) {
    *recent = {&allocation, ledger_.rivals(allocation, task_->start),
               std::vector<std::uint8_t>(allocation.bytes.size() / kWordBytes / kPageWords + 2)};
  }
  return *recent;
}

boost::intrusive_ptr<Touch> LaunchOrder::touch_of(const Record& record, bool is_exact) const {
  const Kernel& kernel = launch_.kernel;
  boost::intrusive_ptr touch(new Touch);
  touch->task = task_;
  touch->manner = manner_of(kernel, record);
  touch->over = task_->finish;
  touch->record = record;
  touch->is_exact = is_exact;
  if (!is_exact) return touch;
  touch->is_used_before_flags =
      record.is_ordinary() && !record.writes() &&
      CodeGraph::of(kernel).is_used_before_flags(kernel.pc_of(*record.op));
  touch->block = launch_.block_position(record.cluster, record.rank);
  touch->warp = record.warp % launch_.block_warps();
  return touch;
}

// A block that does not trigger does so when it exits. Only its writes may be late even then.
bool LaunchOrder::is_before_trigger(const Record& record) const {
  if (record.writes()) return false;
  if (triggers_.empty()) return true;
  const auto trigger = triggers_.find(record.cluster);
  return trigger == triggers_.end() ||
         trigger->second.known_lanes(record.done.actor, record.done.epoch) != 0;
}

void LaunchOrder::learn(WarpOrder& warp, LaneMask lanes, const Past& past, Ordering ordering,
                        bool steers) {
  // Whole tasks are over for any kind of read, but what a fence has published must be acquired.
  const Knowledge tasks = in_planes(as_clock({past.tasks}), {kExecuted, kVisible, kPublished});
  warp.acquire(lanes, tasks);
  task_->end.add(past);
  if (!past.published && !past.flagged) return;
  Knowledge accesses = in_planes(past.published, {kExecuted, kVisible});
  accesses.add(in_planes(past.flagged, {kFlagged}));
  Releases releases;
  releases.add({kChains}, Scope::kDevice, accesses);
  strong_read(warp, lanes, ordering, releases, steers);
}

void LaunchOrder::observing(WarpOrder& warp, const Record& record, Ordering ordering,
                            const Allocation& allocation) {
  const Region& region = region_of(allocation);
  const bool may_hear_host = allocation.is_mapped() && ledger_.host().tasks != task_->start.tasks;
  if ((region.rivals.empty() && !may_hear_host) || *record.scope < Scope::kDevice) return;
  const Kernel& kernel = launch_.kernel;
  if (!returns_a_value(kernel, *record.op)) return;
  const bool steers = CodeGraph::of(kernel).steers(kernel.pc_of(*record.op));
  if (may_hear_host && steers) learn(warp, record.lanes, ledger_.host(), ordering, true);
  const Manner manner = manner_of(kernel, record);
  for (const Ledger::Layer* layer : region.rivals) {
    for (const Run& run :
         layer->spans.has_writes() ? record.shape->runs() : std::span<const Run>()) {
      const std::uint64_t first = record.base / kWordBytes + run.word;
      for (const Span& span : layer->spans.overlapping(first, first + run.count)) {
        const Touch& write = *span.touch;
        const bool on_one_device = write.task->about.device == task_->about.device;
        if (!write.manner.writes() || write.task == task_ || task_->start.knows(write.over) ||
            !are_compatible(manner, write.manner, on_one_device)) {
          continue;
        }
        for (std::uint64_t word = std::max(first, span.first);
             word < std::min(first + run.count, span.end); ++word) {
          const LaneMask lanes = record.lanes_touching(word, run.bytes & span.bytes);
          if (lanes != 0)
            learn(warp, lanes, ledger_.heard_from(write, word, task_->about.device), ordering,
                  steers);
        }
      }
    }
  }
}

void LaunchOrder::accessed(const WarpOrder& warp, const Record& record,
                           const Allocation& allocation, std::uint64_t base,
                           std::span<const Run> runs) {
  Region& region = region_of(allocation);
  const std::uint64_t origin = base / kWordBytes - allocation.address / kWordBytes;
  region.note_pages(origin, runs);
  if (!region.rivals.empty()) compare(warp, record, region, base, runs);
  const bool may_publish =
      record.releases_to_system || !system_fences_.empty() || !task_->system_flags.empty();
  if (!record.is_system || !record.writes() || !may_publish) return;
  for (const Run& run : runs) {
    for (std::uint64_t word = 0; word < run.count; ++word)
      note_system_write(warp, record, base / kWordBytes + run.word + word);
  }
}

void LaunchOrder::fenced_for_system(WarpOrder& warp, LaneMask lanes) {
  task_->has_system_fence = true;
  const Publication fenced = strong_write(warp, lanes, {Semantics::kRelaxed, Scope::kDevice});
  system_fences_[warp.home().cluster].add(fenced.by_scope[scope_index(Scope::kDevice)]);
}

// Behind a narrower fence, a write hands on only what its cluster's earlier fences for the system
// have released. An atomic also keeps what the word had.
void LaunchOrder::note_system_write(const WarpOrder& warp, const Record& record,
                                    std::uint64_t word) {
  const SequencePtr whole = task_->flags->at(word * kWordBytes);
  if (!whole || record.kind != AccessKind::kAtomic) task_->system_flags.erase(word);
  if (!whole) return;
  if (record.releases_to_system) return void(task_->system_flags[word] = whole);
  const auto fenced = system_fences_.find(warp.home().cluster);
  if (fenced == system_fences_.end()) return;
  writable(task_->system_flags[word]).releases.add(warp.home(), Scope::kDevice, fenced->second);
}

bool LaunchOrder::knows(const View& view, const Record& record, const Touch& earlier,
                        std::uint64_t word, ByteMask bytes) const {
  // A non-coherent load may be moved above whatever has taught its thread anything.
  if (record.noncoherent) return false;
  const bool skips_cache = record.scope || launch_.kernel.traits_of(*record.op).skips_cache;
  for (const Plane plane : {kVisible, kExecuted, kInPractice, kPublished}) {
    const GridClockPtr& clock = view.known[plane].others;
    const bool is_enough =
        plane == kPublished ? skips_cache || record.writes()
                            : plane != kExecuted || record.asynchronous || !earlier.manner.writes();
    const Past past{clock_of(clock, kChains), is_enough ? clock : nullptr,
                    view.known[kFlagged].others};
    if (is_over(earlier, word, bytes, past)) return true;
  }
  return false;
}

void LaunchOrder::compare(const WarpOrder& warp, const Record& record, const Region& region,
                          std::uint64_t base, std::span<const Run> runs) {
  const Manner manner = manner_of(launch_.kernel, record);
  // The first byte that the access shares with `span` in a lane that is not ordered after it.
  const auto first_open = [&](const Span& span, std::uint64_t word, std::uint64_t end,
                              ByteMask bytes) -> std::optional<std::uint64_t> {
    const Touch& earlier = *span.touch;
    if (bytes == 0 || earlier.task == task_ ||
        are_compatible(manner, earlier.manner, earlier.task->about.device == task_->about.device)) {
      return std::nullopt;
    }
    // Where neither side's lanes differ, one word speaks for all.
    const bool by_word = warp.views().size() > 1 || earlier.is_exact;
    for (; word < end; word = by_word ? word + 1 : end) {
      if (is_over(earlier, word, bytes, task_->start)) continue;
      const LaneMask lanes = record.lanes_touching(word, bytes);
      for (const View& view : warp.views()) {
        if ((view.lanes & lanes) != 0 && !knows(view, record, earlier, word, bytes))
          return span.address_in(word, bytes);
      }
    }
    return std::nullopt;
  };

  for (const Ledger::Layer* layer : region.rivals) {
    if (!record.writes() && !layer->spans.has_writes()) continue;
    for (const Run& run : runs) {
      const std::uint64_t first = base / kWordBytes + run.word;
      for (const Span& span : layer->spans.overlapping(first, first + run.count)) {
        const std::optional<std::uint64_t> address =
            first_open(span, std::max(first, span.first), std::min(first + run.count, span.end),
                       run.bytes & span.bytes);
        if (!address) continue;
        const boost::intrusive_ptr<Touch> mine = touch_of(record, true);
        mine->record.lanes = record.lanes_touching(*address / kWordBytes, kWholeWord);
        return findings_.add(rule_for(*mine, *span.touch), launch_.kernel, *record.op, *record.op,
                             [&](Finding& finding) {
                               finding = describe_conflict(*mine, *span.touch, *region.allocation,
                                                           *address);
                             });
      }
    }
  }
}

void LaunchOrder::waited(WarpOrder& warp, LaneMask lanes) {
  task_->has_waited = true;
  waiters_.insert(warp.home().cluster);
  if (task_->before.tasks == task_->start.tasks) return;
  if (awaited_ == Knowledge{}) {
    awaited_ = in_planes(as_clock(task_->before), {kExecuted, kVisible, kPublished});
    awaited_.add(in_planes(task_->before.flagged, {kFlagged}));
  }
  warp.acquire(lanes, awaited_);
}

// Any thread triggers for its block. The dependent starts once all blocks have, so it is enough
// that one of them has waited first.
void LaunchOrder::triggered(WarpOrder& warp, LaneMask lanes) {
  const ClusterId cluster = warp.home().cluster;
  if (triggers_.contains(cluster)) return;
  triggers_[cluster] = {warp.release(lanes)[kExecuted].own};
  triggers_after_wait_ |= waiters_.contains(cluster);
}

void LaunchOrder::cluster_finished(ClusterId cluster) {
  system_fences_.erase(cluster);
  if (waiters_.erase(cluster) != 0 && !triggers_.contains(cluster)) triggers_after_wait_ = true;
}

void LaunchOrder::finish() {
  if (!triggers_after_wait_ && task_->before.tasks != task_->start.tasks)
    task_->triggered = task_->start;
}

}  // namespace gpusim::check

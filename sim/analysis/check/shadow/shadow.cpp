#include "sim/analysis/check/shadow/shadow.h"

#include <algorithm>

#include "sim/core/base/pages.h"
#include "sim/core/base/splitmix.h"

namespace gpusim::check {
namespace {

// Calls `visit(words, count, bytes)` for each stretch of the runs' words that share a history.
template <class Visit>
void for_each_stretch(const ShadowRegion& region, std::uint64_t base, std::span<const Run> runs,
                      Visit visit) {
  History* const origin = region.words + (base - region.address) / kWordBytes;
  for (const Run& run : runs) {
    for (std::uint32_t done = 0, count = 0; done < run.count; done += count) {
      History* words = origin + run.word + done;
      count = run.count == 1 ? 1 : stretch(words, run.count - done);
      visit(words, count, run.bytes);
    }
  }
}

// The bytes of one word that a store has given another value.
ByteMask changed_bytes(const Record& store, const ShadowRegion& region,
                       const Overwritten* overwritten, std::uint64_t word, ByteMask bytes) {
  if (overwritten == nullptr) return kWholeWord;
  ByteMask changed = 0;
  for (const unsigned byte : EachLane(bytes)) {
    const unsigned lane = lowest_lane(store.lanes_touching(word, 1 << byte));
    const std::uint64_t address = word * kWordBytes + byte;
    const std::uint64_t within = address - store.base - store.shape->offset(lane);
    if (overwritten->bytes[lane * store.shape->bytes() + within] !=
        region.host[address - region.address]) {
      changed |= 1 << byte;
    }
  }
  return changed;
}

// Adds one access to the histories of its words.
class Walk {
 public:
  Walk(Histories& histories, const std::unordered_set<ClusterId>& reachable, RecordId record,
       const Probe& probe)
      : histories_(histories),
        recorder_(histories, reachable, probe, record),
        probe_(probe),
        record_(record) {}
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() {
    count_owners();
    histories_.release(to_);
    histories_.release(alone_);
  }

  /// Adds the access to `count` words that share one history.
  void advance(History* words, std::uint32_t count, ByteMask bytes, bool contested) {
    const Step step{*words, bytes, contested};
    if (step != step_) {
      count_owners();
      step_ = step;
      if (probe_.record.writes() && histories_.reads(step.from) != 0) note_replaced_read(step.from);
      histories_.release(std::exchange(to_, successor(step)));
    }
    *words = to_;
    if (count > 1) std::fill_n(words, count, to_);
    moved_words_ += count;
  }

 private:
  struct Step {
    History from = 0;
    ByteMask bytes = 0;
    bool contested = false;
    friend bool operator==(const Step&, const Step&) = default;
  };

  void count_owners() {
    histories_.retain(to_, moved_words_);
    histories_.release(step_.from, std::exchange(moved_words_, 0));
  }

  void note_replaced_read(History reads) {
    const Record& read = histories_.record(histories_[reads].record);
    Record& store = histories_.record(record_);
    // No barrier of the store's block settles another block's read.
    store.replaced_read = std::max(store.replaced_read,
                                   read.home() == store.home() ? read.serial : ~std::uint64_t{0});
  }

  /// The caller owns the result.
  History successor(Step step) {
    const Record& record = probe_.record;
    if (!record.writes()) return recorder_.after_read(step.from, step.bytes);
    if (record.scope || step.contested || step.bytes != kWholeWord)
      return recorder_.after_write(step.from, step.bytes, step.contested);
    if (alone_ == 0) alone_ = histories_.push(record_, step.bytes, 0);
    return histories_.retain(alone_);
  }

  Histories& histories_;
  Recorder recorder_;
  const Probe& probe_;
  RecordId record_;
  History alone_ = 0;  // The history that a weak write of a whole word leaves: only this record.
  // The latest step, which the next words will probably take too.
  Step step_;
  History to_ = 0;
  std::uint32_t moved_words_ = 0;  // Those that have taken it, and still count as owners of `from`.
};

// Where the lanes of a warp know different things, each word is judged for each of its views.
bool examine_by_view(const Histories& histories, OpenRaces& races, const Probe& any,
                     History history, std::uint64_t word, ByteMask bytes, ByteMask changed) {
  const LaneMask lanes = any.record.lanes_touching(word, bytes);
  bool contested = false;
  for (const View& view : any.order.views()) {
    if ((view.lanes & lanes) == 0) continue;
    const Probe probe{any.warp, any.cluster, any.order, view, any.record};
    contested |= Judge(histories, races, probe, in_window(word * kWordBytes, kSharedWindow))
                     .examine(history, word, bytes, changed);
  }
  return contested;
}

}  // namespace

AllocationShadow& Shadow::shadow_of(const Allocation& allocation) {
  AllocationShadow*& recent = recent_[splitmix64(allocation.address, 0) % recent_.size()];
  if (recent != nullptr && recent->allocation == &allocation) return *recent;
  recent = &allocations_[allocation.address];
  recent->allocation = &allocation;
  if (recent->histories) return *recent;
  // Two words more, for memory that neither starts nor ends on one.
  recent->histories = zeroed_table((allocation.bytes.size() / kWordBytes + 2) * sizeof(History),
                                   is_sparse(allocation));
  return *recent;
}

// A guess, which only decides the size of pages.
bool Shadow::is_sparse(const Allocation& allocation) const {
  constexpr std::uint64_t kBytesPerThread = 512;
  return allocation.bytes.size() / kBytesPerThread > threads_;
}

ShadowRegion Shadow::region_of(const Allocation& allocation) {
  AllocationShadow& shadow = shadow_of(allocation);
  const std::uint64_t lead = allocation.address % kWordBytes;  // Lent memory may start anywhere.
  return {static_cast<History*>(shadow.histories.get()), allocation.address - lead,
          allocation.bytes.data() - lead};
}

void Shadow::touch(const Warp& warp, const ClusterOrder& cluster, RecordId id,
                   const ShadowRegion& region, std::uint64_t base, std::span<const Run> runs,
                   const Overwritten* overwritten) {
  const Record& record = histories_.record(id);
  const WarpOrder& order = cluster.of(record.warp);
  const View* view = order.views().data();
  while ((view->lanes & record.lanes) == 0) ++view;
  const bool one_view = (record.lanes & ~view->lanes) == 0;
  const bool in_shared = in_window(base, kSharedWindow);
  const Probe probe{warp, cluster, order, *view, record};
  Judge judge(histories_, races_, probe, in_shared);
  Walk walk(histories_, reachable_, id, probe);
  // A scattered access asks only the views whose lanes touch a stretch. Another lane, which holds
  // another lock, would search its clock for an order that is not there.
  const auto lanes_at = [&](const History* words, std::uint32_t count, ByteMask bytes) {
    constexpr std::uint32_t kFewWords = 16;
    if (one_view || runs.size() == 1 || count > kFewWords || order.views().size() <= 2)
      return record.lanes;
    const std::uint64_t first = region.address / kWordBytes + (words - region.words);
    LaneMask lanes = 0;
    for (std::uint32_t word = 0; word < count; ++word)
      lanes |= record.lanes_touching(first + word, bytes);
    return lanes;
  };
  const auto screen = [&](History history, ByteMask bytes, LaneMask lanes) {
    if (one_view) return judge.screen(history, bytes);
    const bool clear =
        std::all_of(order.views().begin(), order.views().end(), [&](const View& each) {
          const Probe part{warp, cluster, order, each, record};
          return (each.lanes & lanes) == 0 ||
                 Judge(histories_, races_, part, in_shared).screen(history, bytes) ==
                     Screening::kClear;
        });
    return clear ? Screening::kClear : Screening::kByWord;
  };

  // No word comes twice, so a number that comes again is still the same history.
  std::pair<History, ByteMask> cleared{};
  for_each_stretch(region, base, runs, [&](History* words, std::uint32_t count, ByteMask bytes) {
    const std::pair these(*words, bytes);
    if (these.first == 0 || these == cleared) return walk.advance(words, count, bytes, false);
    const LaneMask lanes = lanes_at(words, count, bytes);
    const Screening screening = screen(*words, bytes, lanes);
    if (screening == Screening::kClear) {
      if (lanes == record.lanes) cleared = these;
      return walk.advance(words, count, bytes, false);
    }
    const std::uint32_t step = screening == Screening::kByWord ? 1 : count;
    for (History* word = words; word != words + count; word += step) {
      const std::uint64_t number = region.address / kWordBytes + (word - region.words);
      const ByteMask changed = changed_bytes(record, region, overwritten, number, bytes);
      walk.advance(word, step, bytes,
                   one_view
                       ? judge.examine(*word, number, bytes, changed)
                       : examine_by_view(histories_, races_, probe, *word, number, bytes, changed));
    }
  });
  if (races_.is_replay()) races_.compare_with_later(probe, base, runs);
}

void Shadow::touch_whole(const Warp& warp, const ClusterOrder& cluster, const View& view,
                         RecordId id, const ShadowRegion& region, std::span<const Run> runs,
                         bool only_checks) {
  const Record& record = histories_.record(id);
  const Probe probe{warp, cluster, cluster.of(record.warp), view, record};
  Judge judge(histories_, races_, probe, true);
  Walk walk(histories_, reachable_, id, probe);
  History cleared = 0;
  for_each_stretch(
      region, region.address, runs, [&](History* words, std::uint32_t count, ByteMask bytes) {
        const Screening screening =
            *words == 0 || *words == cleared ? Screening::kClear : judge.screen(*words, bytes);
        if (screening == Screening::kClear) cleared = *words;
        const std::uint32_t examined = screening == Screening::kByWord  ? count
                                       : screening == Screening::kAlike ? 1
                                                                        : 0;
        const std::uint64_t first = region.address / kWordBytes + (words - region.words);
        for (std::uint32_t word = 0; word < examined; ++word)
          judge.examine(*words, first + word, bytes, bytes);
        if (!only_checks) walk.advance(words, count, bytes, false);
      });
  if (races_.is_replay()) races_.compare_with_later(probe, region.address, runs);
}

void Shadow::remember(const Warp& warp, const ClusterOrder& cluster, RecordId id,
                      const ShadowRegion& region) {
  const Record& record = histories_.record(id);
  const View knows_nothing{record.lanes};
  const Probe probe{warp, cluster, cluster.of(record.warp), knows_nothing, record};
  Walk walk(histories_, reachable_, id, probe);
  for_each_stretch(region, record.base, record.shape->runs(),
                   [&](History* words, std::uint32_t count, ByteMask bytes) {
                     walk.advance(words, count, bytes, false);
                   });
}

void Shadow::forget(std::span<const History> words) {
  for (std::size_t done = 0, count = 0; done < words.size(); done += count) {
    count = stretch(&words[done], words.size() - done);
    histories_.release(words[done], count);
  }
}

}  // namespace gpusim::check

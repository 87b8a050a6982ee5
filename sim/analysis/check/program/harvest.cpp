// Turns the histories of a launch's words into the ledger's spans.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <tuple>

#include "sim/analysis/check/program/launch_order.h"

namespace gpusim::check {

class LaunchOrder::Harvest {
 public:
  Harvest(const LaunchOrder& order, Shadow& shadow)
      : order_(order), shadow_(shadow), histories_(shadow.histories()) {}

  Spans from_histories(Region& region) {
    std::sort(region.touched.begin(), region.touched.end());
    lone_store_ = {};
    return spans_of(*region.allocation, shadow_.region_of(*region.allocation).words, region.touched,
                    [this](History history) { return gather(history); });
  }

  Spans from_notes(const Allocation& allocation, const InputReads& reads) {
    std::vector<std::uint64_t> pages;
    for (std::uint64_t page = 0; page < reads.pages().size(); ++page) {
      if (reads.pages()[page] != 0) pages.push_back(page);
    }
    return spans_of(allocation, reads.notes(), pages, [&](InputReads::Note note) {
      const TouchPtr& touch = touch_for({.op = &reads.op_of(note)}, 0, false, true);
      return spans_.list_of({{InputReads::bytes_of(note), touch}});
    });
  }

 private:
  // Once a page's pieces take more room than cells would, the rest of it gets cells.
  static constexpr std::uint64_t kFewPieces = 16;
  static constexpr std::uint64_t kCellsPerPiece = 8;

  /// `make_list` is asked about any of the `words` but 0.
  template <class Word, class MakeList>
  Spans spans_of(const Allocation& allocation, const Word* words,
                 std::span<const std::uint64_t> pages, MakeList make_list) {
    const std::uint64_t origin = allocation.address / kWordBytes;
    const std::uint64_t size = (allocation.end() + kWordBytes - 1) / kWordBytes - origin;
    std::array<std::pair<Word, Spans::List>, 61> recent{};
    const auto list_for = [&](Word word) -> Spans::List {
      auto& [known, list] = recent[word % recent.size()];
      if (known != word) list = word == 0 ? 0 : make_list(word);
      known = word;
      return list;
    };
    for (const std::uint64_t page : pages) {
      const std::uint64_t end = std::min(size, (page + 1) * kPageWords);
      for (std::uint64_t word = page * kPageWords, count = 0, pieces = 0; word < end;
           word += count) {
        if (pieces > kFewPieces && pieces * kCellsPerPiece > word % kPageWords) {
          std::transform(&words[word], &words[end],
                         spans_.append_cells(origin + word, origin + end).begin(), list_for);
          break;
        }
        count = stretch(&words[word], end - word);
        pieces += words[word] != 0;
        spans_.append(origin + word, origin + word + count, list_for(words[word]));
      }
    }
    return std::exchange(spans_, {});
  }

  Spans::List gather(History history) {
    // In a transposed array, each word has another warp's store, and nothing else.
    const Histories::Node& head = histories_[history];
    const Record& newest = histories_.record(head.record);
    const bool is_lone_store = head.next == 0 && head.writes == history &&
                               newest.is_plain_store() && shadow_.reachable().empty();
    const std::pair store(newest.op, head.bytes);
    if (is_lone_store && store == lone_store_) return lone_stores_list_;
    parts_.clear();
    for (const History list : {histories_.writes(history), histories_.reads(history)}) {
      for (History at = list; at != 0; at = histories_[at].next) {
        if (!add(histories_[at])) break;
      }
    }
    const Spans::List list = spans_.list_of(parts_);
    if (is_lone_store) std::tie(lone_store_, lone_stores_list_) = std::tie(store, list);
    return list;
  }

  /// False if nothing older in the node's list can add anything.
  bool add(const Histories::Node& node) {
    const TouchPtr& touch = touch_for(node.record);
    ByteMask bytes = node.bytes;
    for (const Spans::Part& part : parts_) {
      const Touch& other = *part.touch;
      if (!other.is_exact && other.over.number >= touch->over.number &&
          other.manner.stands_for(touch->manner)) {
        bytes &= ~part.bytes;
      }
    }
    if (bytes != 0) parts_.push_back({bytes, touch});
    return node.bytes != kWholeWord || touch->is_exact || touch->record.scope ||
           touch->over.number != order_.task_->finish.number;
  }

  // Only where a flag may publish some accesses and not others must they be told apart.
  const TouchPtr& touch_for(RecordId id) {
    const Record& record = histories_.record(id);
    return touch_for(record, id,
                     !shadow_.reachable().empty() && shadow_.reachable().contains(record.cluster),
                     order_.is_before_trigger(record));
  }

  const TouchPtr& touch_for(const Record& record, RecordId id, bool is_exact, bool is_early) {
    if (is_exact && id >= exact_.size()) exact_.resize(2 * std::size_t{id} + 1);
    const Key key{record.op, 4 * record.writes() + 2 * record.resets + is_early};
    TouchPtr& touch = is_exact ? exact_[id] : touches_[key];
    if (!touch) {
      const boost::intrusive_ptr<Touch> made = order_.touch_of(record, is_exact);
      if (is_early) made->over = order_.task_->trigger();
      touch = made;
    }
    return touch;
  }

  using Key = std::pair<const Op*, std::uint32_t>;

  const LaunchOrder& order_;
  Shadow& shadow_;
  const Histories& histories_;
  Spans spans_;
  Spans::Parts parts_;
  std::pair<const Op*, ByteMask> lone_store_;
  Spans::List lone_stores_list_ = 0;
  boost::unordered_flat_map<Key, TouchPtr> touches_;
  std::vector<TouchPtr> exact_;  // By record.
};

void LaunchOrder::publish(Shadow& shadow) {
  Harvest harvest(*this, shadow);
  for (auto& [allocation, region] : regions_) {
    if (const InputReads* reads = shadow.input_reads_of(*allocation))
      ledger_.add(*allocation, *task_, harvest.from_notes(*allocation, *reads));
    ledger_.add(*allocation, *task_, harvest.from_histories(region));
  }
  regions_.clear();
  recent_ = {};
}

}  // namespace gpusim::check

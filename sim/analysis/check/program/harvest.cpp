// Turns the histories of a launch's words into the ledger's spans.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <tuple>

#include "sim/analysis/check/program/launch_order.h"
#include "sim/analysis/check/program/span_builder.h"

namespace gpusim::check {

class LaunchOrder::Harvest {
 public:
  Harvest(const LaunchOrder& order, Shadow& shadow)
      : order_(order), shadow_(shadow), histories_(shadow.histories()) {}

  Spans from_histories(Region& region) {
    const Allocation& allocation = *region.allocation;
    const std::uint64_t origin = allocation.address / kWordBytes;
    const std::uint64_t size = (allocation.end() + kWordBytes - 1) / kWordBytes - origin;
    const History* words = shadow_.region_of(allocation).words;
    const auto make_list = [this](Spans& spans, History history) { return gather(spans, history); };
    SpanBuilder<History, decltype(make_list)> builder(make_list);
    lone_store_ = {};
    std::sort(region.touched.begin(), region.touched.end());
    for (const std::uint64_t page : region.touched) {
      const std::uint64_t first = page * kPageWords;
      builder.add(origin + first, {words + first, std::min(kPageWords, size - first)});
    }
    return std::move(builder).spans();
  }

 private:
  Spans::List gather(Spans& spans, History history) {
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
    const Spans::List list = spans.list_of(parts_);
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
    const bool is_exact =
        !shadow_.reachable().empty() && shadow_.reachable().contains(record.cluster);
    const bool is_early = order_.is_before_trigger(record);
    if (is_exact && id >= exact_.size()) exact_.resize(2 * std::size_t{id} + 1);
    const Key key{record.op,
                  8 * record.accumulates + 4 * record.writes() + 2 * record.resets + is_early};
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
  Spans::Parts parts_;
  std::pair<const Op*, ByteMask> lone_store_;
  Spans::List lone_stores_list_ = 0;
  boost::unordered_flat_map<Key, TouchPtr> touches_;
  std::vector<TouchPtr> exact_;  // By record.
};

void LaunchOrder::publish(Shadow& shadow) {
  Harvest harvest(*this, shadow);
  for (auto& [allocation, region] : regions_) {
    ledger_.add(*allocation, *task_, harvest.from_histories(region));
  }
  regions_.clear();
  recent_ = {};
}

}  // namespace gpusim::check

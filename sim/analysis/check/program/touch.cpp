#include "sim/analysis/check/program/touch.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

constexpr std::uint64_t kNoWord = ~std::uint64_t{0};

/// Walks through spans, a stretch of words at a time.
class SpanCursor {
 public:
  explicit SpanCursor(std::span<const Span> spans) : rest_(spans) {}

  std::uint64_t next_start() const { return rest_.empty() ? kNoWord : rest_.front().first; }
  /// The first word after `word` at which a span starts or ends.
  std::uint64_t next_change(std::uint64_t word) const {
    return next_start() > word ? next_start() : rest_.front().end;
  }
  std::span<const Span> at(std::uint64_t word) const {
    return {rest_.begin(),
            std::ranges::find_if(rest_, [&](const Span& one) { return one.first > word; })};
  }
  void skip_to(std::uint64_t word) {
    while (!rest_.empty() && rest_.front().end <= word) rest_ = rest_.subspan(1);
  }

 private:
  std::span<const Span> rest_;
};

// Within one launch, another warp's access may be published where this one is not.
bool makes_redundant(const Touch& later, const Touch& earlier) {
  const bool is_other_warp =
      later.task == earlier.task && earlier.is_exact &&
      (later.record.cluster != earlier.record.cluster || later.record.warp != earlier.record.warp);
  return later.manner.stands_for(earlier.manner) &&
         (!is_other_warp || later.manner.kind == Manner::Kind::kWrite);
}

}  // namespace

Manner manner_of(const Kernel& kernel, const Record& record) {
  using enum Manner::Kind;
  if (record.scope.value_or(Scope::kBlock) < Scope::kDevice)
    return {record.writes() ? kWrite : kRead};
  const Traits& traits = kernel.traits_of(*record.op);
  const Pc pc = kernel.pc_of(*record.op);
  if (!record.writes()) {
    const bool is_data = record.relaxed_data && !CodeGraph::of(kernel).steers(pc);
    return {is_data ? kDataRead : kPoll, record.is_system};
  }
  const bool polls = record.observes() && !record.accumulates && !traits.overwrites &&
                     traits.guess < 0 && CodeGraph::of(kernel).is_poll(pc);
  return {record.accumulates ? kSum
          : record.resets    ? kReset
          : polls            ? kPollingAtomic
                             : kStrongWrite,
          record.is_system};
}

bool are_compatible(Manner one, Manner other, bool on_one_device) {
  using enum Manner::Kind;
  if (other.kind < one.kind) std::swap(one, other);
  if (!other.writes()) return true;
  if (other.kind == kTransfer) return one.kind == kPoll;
  if (one.kind == kTransfer) return other.kind == kPollingAtomic;
  if (one.kind == kPeek) return other.writes_strongly() && other.kind != kSum;
  const bool are_strong = (one.kind == kPoll || one.writes_strongly()) && other.writes_strongly();
  return are_strong && (on_one_device || (one.is_system && other.is_system)) &&
         !(one.kind == kReset && other.kind == kSum);
}

bool is_over(const Touch& touch, std::uint64_t word, ByteMask bytes, const Past& past) {
  if (past.knows(touch.over)) return true;
  if (!touch.is_exact) return false;
  const Record& record = touch.record;
  const auto lanes_in = [&](const GridClockPtr& clock) {
    return Clock{nullptr, clock}.known_lanes(touch.task->serial << kLaunchShift | record.cluster,
                                             record.done.actor, record.done.epoch);
  };
  const LaneMask known =
      lanes_in(past.published) | (touch.is_used_before_flags ? lanes_in(past.flagged) : 0);
  return known != 0 && (record.whole_warp || (record.lanes_touching(word, bytes) & ~known) == 0);
}

void Spans::append(std::uint64_t first, std::uint64_t end, std::span<const Part> parts) {
  if (parts.empty()) return;
  const std::span<Span> last = std::span(spans_).last(last_parts_);
  const auto goes_on = [&](const Span& span, const Part& part) {
    return span.end == first && span.bytes == part.bytes && span.touch == part.touch;
  };
  if (std::ranges::equal(last, parts, goes_on)) {
    for (Span& span : last) span.end = end;
    return;
  }
  // Two rows of a copy may share a word.
  last_parts_ = parts.size() + (!last.empty() && last.front().first == first ? last.size() : 0);
  for (const Part& part : parts) {
    spans_.push_back({first, end, part.bytes, part.touch});
    has_writes_ |= part.touch->manner.writes();
  }
}

void Spans::append_bytes(std::uint64_t address, std::uint64_t size, const TouchPtr& touch) {
  for (const std::uint64_t end = address + size; address < end;) {
    const std::uint64_t word = address / kWordBytes;
    const std::uint64_t lead = address % kWordBytes;
    const std::uint64_t in_word = std::min(kWordBytes - lead, end - address);
    const std::uint64_t words = in_word == kWordBytes ? (end - address) / kWordBytes : 1;
    const Part part{static_cast<ByteMask>(((1U << in_word) - 1) << lead), touch};
    append(word, word + words, {&part, 1});
    address += in_word * words;
  }
}

Spans Spans::merged(const Spans& earlier, const Spans& later) {
  Spans both;
  SpanCursor olds(earlier.spans_);
  SpanCursor news(later.spans_);
  boost::container::small_vector<Part, 8> parts;
  for (std::uint64_t word = 0, end = 0;; word = end) {
    word = std::max(word, std::min(olds.next_start(), news.next_start()));
    if (word == kNoWord) return both;
    end = std::min(olds.next_change(word), news.next_change(word));
    parts.clear();
    const std::span<const Span> newer = news.at(word);
    for (const Span& span : newer) parts.push_back({span.bytes, span.touch});
    for (const Span& span : olds.at(word)) {
      ByteMask left = span.bytes;
      for (const Span& other : newer) {
        if (left == 0) break;
        if (makes_redundant(*other.touch, *span.touch)) left &= ~other.bytes;
      }
      if (left != 0) parts.push_back({left, span.touch});
    }
    both.append(word, end, {parts.data(), parts.size()});
    olds.skip_to(end);
    news.skip_to(end);
  }
}

std::span<const Span> Spans::overlapping(std::uint64_t first, std::uint64_t end) const {
  const auto from =
      std::ranges::partition_point(spans_, [&](const Span& span) { return span.end <= first; });
  return {from,
          std::find_if(from, spans_.end(), [&](const Span& span) { return span.first >= end; })};
}

}  // namespace gpusim::check

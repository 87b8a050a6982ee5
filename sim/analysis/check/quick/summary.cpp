#include "sim/analysis/check/quick/summary.h"

#include "sim/analysis/check/access/under_way.h"
#include "sim/analysis/check/program/span_builder.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

class Summary {
 public:
  Summary(const StrongRecords& strong, const std::shared_ptr<Task>& task)
      : strong_(strong), task_(task), kernel_(*task->about.kernel) {}

  Spans spans_of(std::span<const PageNotes> pages, bool of_writes) {
    const auto make_list = [&](Spans& spans, Note note) {
      return spans.list_of({{bytes_of(note), touch_for(note & kAccessNumber, of_writes)}});
    };
    SpanBuilder<Note, decltype(make_list)> builder(make_list);
    for (const PageNotes& page : pages) {
      const std::size_t done =
          page.each_stretch([&](std::uint64_t address, std::size_t words, Note note) {
            builder.add_stretch(address / kWordBytes, words, note);
          });
      builder.add(page.address / kWordBytes + done, page.notes.subspan(done));
    }
    return std::move(builder).spans();
  }

  /// Whether `mine` conflicts with what a rival has done, or may have learnt something from it.
  bool meets(const Spans& mine, const Ledger::Layer& rival) const {
    if (!mine.has_writes() && !rival.spans.has_writes()) return false;
    for (const Span& span : mine.all()) {
      const Touch& later = *span.touch;
      const bool listens = later.record.observes() && returns_a_value(kernel_, *later.record.op);
      for (const Span& theirs : rival.spans.overlapping(span.first, span.end)) {
        const Touch& earlier = *theirs.touch;
        if ((span.bytes & theirs.bytes) == 0 || task_->start.knows(earlier.over)) continue;
        const bool on_one_device = earlier.task->about.device == task_->about.device;
        if (!are_compatible(later.manner, earlier.manner, on_one_device) ||
            (listens && earlier.manner.writes()))
          return true;
      }
    }
    return false;
  }

  /// A word's note names only one operation, which has to stand for the others.
  bool has_mixed_manners() const {
    std::array<std::optional<Manner>, 2> seen;
    return std::ranges::any_of(strong_, [&](const auto& entry) {
      const Manner manner = manner_of(kernel_, entry.second);
      return std::exchange(seen[manner.writes()], manner).value_or(manner) != manner;
    });
  }

 private:
  const TouchPtr& touch_for(Note number, bool writes) {
    TouchPtr& known = touches_[{number, writes}];
    if (known) return known;
    const Op* op = &kernel_.ops[CodeGraph::of(kernel_).numbered_access(number, writes)];
    const auto strong = strong_.find(op);
    const boost::intrusive_ptr touch(new Touch);
    touch->task = task_;
    touch->record = strong != strong_.end()
                        ? strong->second
                        : Record{.op = op, .kind = writes ? AccessKind::kWrite : AccessKind::kRead};
    touch->manner = manner_of(kernel_, touch->record);
    touch->over = writes ? task_->finish : task_->trigger();
    return known = touch;
  }

  const StrongRecords& strong_;
  const std::shared_ptr<Task>& task_;
  const Kernel& kernel_;
  boost::container::flat_map<std::pair<Note, bool>, TouchPtr> touches_;
};

}  // namespace

void sum_up(Claims& claims, const StrongRecords& strong, const std::shared_ptr<Task>& task,
            Ledger& ledger) {
  Summary summary(strong, task);
  const bool has_flags =
      task->about.kernel->may_signal() &&
      std::ranges::any_of(strong, [](const auto& entry) { return entry.second.writes(); });
  if (may_overlap(*task, ledger) && summary.has_mixed_manners()) throw Setback{};
  std::vector<std::pair<const Allocation*, Spans>> layers;
  for (auto& entry : claims.all()) {
    const Allocation& allocation = entry.second.allocation();
    if (has_flags && allocation.is_mapped()) throw Setback{};
    for (const bool of_writes : {false, true}) {
      Spans spans = summary.spans_of(entry.second.pages(of_writes, claims.threads()), of_writes);
      if (spans.weight() == 0) continue;
      for (const Ledger::Layer* rival : ledger.rivals(allocation, task->start)) {
        if (summary.meets(spans, *rival)) throw Setback{};
      }
      layers.emplace_back(&allocation, std::move(spans));
    }
  }
  task->is_summed_up = has_flags;
  for (auto& [allocation, spans] : layers) ledger.add(*allocation, *task, std::move(spans));
}

}  // namespace gpusim::check

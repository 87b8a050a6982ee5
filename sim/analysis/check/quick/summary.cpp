#include "sim/analysis/check/quick/summary.h"

#include "sim/analysis/check/access/under_way.h"
#include "sim/analysis/check/program/span_builder.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

class Summary {
 public:
  Summary(const StrongAccesses& strong, const std::shared_ptr<Task>& task)
      : strong_(strong),
        task_(task),
        kernel_(*task->about.kernel),
        is_rough_(has_flags() || strong.has_mixed_manners) {}

  /// Whether the touches of strong accesses are.
  bool is_rough() const { return is_rough_; }

  Spans spans_of(std::span<const PageNotes> pages, bool of_writes, bool is_all_rough) {
    const auto make_list = [&](Spans& spans, Note note) {
      return spans.list_of(
          {{bytes_of(note), touch_for(note & kAccessNumber, of_writes, is_all_rough)}});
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

 private:
  bool has_flags() const {
    return kernel_.may_signal() && std::ranges::any_of(strong_.records, [](const auto& entry) {
             return entry.second.writes();
           });
  }

  const TouchPtr& touch_for(Note number, bool writes, bool is_all_rough) {
    TouchPtr& known = touches_[{number, writes, is_all_rough}];
    if (known) return known;
    const Op* op = &kernel_.ops[CodeGraph::of(kernel_).numbered_access(number, writes)];
    const auto strong = strong_.records.find(op);
    const bool is_strong = strong != strong_.records.end();
    const boost::intrusive_ptr touch(new Touch);
    touch->task = task_;
    touch->record = is_strong
                        ? strong->second
                        : Record{.op = op, .kind = writes ? AccessKind::kWrite : AccessKind::kRead};
    touch->is_rough = is_all_rough || (is_strong && is_rough_);
    touch->manner = touch->is_rough ? Manner{writes ? Manner::Kind::kWrite : Manner::Kind::kRead}
                                    : manner_of(kernel_, touch->record);
    touch->over = writes ? task_->finish : task_->trigger();
    return known = touch;
  }

  const StrongAccesses& strong_;
  const std::shared_ptr<Task>& task_;
  const Kernel& kernel_;
  bool is_rough_;
  boost::container::flat_map<std::tuple<Note, bool, bool>, TouchPtr> touches_;
};

}  // namespace

void StrongAccesses::add(const Kernel& kernel, const Record& record) {
  records.try_emplace(record.op, record);
  const Manner manner = manner_of(kernel, record);
  std::optional<Manner>& first = manners[manner.writes()];
  if (!first) first = manner;
  has_mixed_manners |= *first != manner;
}

void StrongAccesses::add(const Kernel& kernel, const StrongAccesses& others) {
  has_mixed_manners |= others.has_mixed_manners;
  for (const auto& entry : others.records) add(kernel, entry.second);
}

void sum_up(Claims& claims, const StrongAccesses& strong, const std::shared_ptr<Task>& task,
            Ledger& ledger, bool may_be_rough) {
  Summary summary(strong, task);
  std::vector<std::pair<const Allocation*, Spans>> layers;
  for (auto& entry : claims.all()) {
    AllocationClaims& claimed = entry.second;
    const Allocation& allocation = claimed.allocation();
    if (summary.is_rough() || claimed.may_mix_in_words()) {
      if (may_overlap(*task, ledger) || allocation.is_mapped()) throw Setback{};
      if (!may_be_rough) throw Setback{Setback::Remedy::kFullPassOnce};
    }
    for (const bool of_writes : {false, true}) {
      Spans spans = summary.spans_of(claimed.pages(of_writes, claims.threads()), of_writes,
                                     claimed.may_mix_in_words());
      if (spans.weight() == 0) continue;
      for (const Ledger::Layer* rival : ledger.rivals(allocation, task->start)) {
        if (summary.meets(spans, *rival)) throw Setback{};
      }
      layers.emplace_back(&allocation, std::move(spans));
    }
  }
  for (auto& [allocation, spans] : layers) ledger.add(*allocation, *task, std::move(spans));
}

}  // namespace gpusim::check

#include "tests/analysis/mutation/evidence.h"

#include <algorithm>
#include <bit>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/analysis/mutation/conflicts.h"
#include "tests/analysis/mutation/statements.h"

namespace gpusim::test {
namespace {

using Time = std::size_t;

constexpr unsigned kRankShift = 24;  // In a shared address.

Party::Role role_of(const Step& step) {
  if (step.kind == Step::kMbarrier) return Party::kMbarrier;
  if (step.kind == Step::kTensor) return Party::kTensorCore;
  if (step.kind != Step::kIssue) return is_strong(step) ? Party::kStrong : Party::kPlain;
  if (is_strong(step)) return Party::kAsyncReduction;
  return has_any(step.instruction, {"bulk", "wgmma"}) ? Party::kAsyncProxy : Party::kCpAsync;
}

bool same_queue(const Step& a, const Step& b) {
  return has_part(a.instruction, "bulk") == has_part(b.instruction, "bulk") &&
         has_part(a.instruction, "wgmma") == has_part(b.instruction, "wgmma");
}

/// Whether `step` is the wait or the commit that a tcgen05 operation of its warp needs.
bool completes(const Step& step, const Step& operation) {
  if (operation.action == "load") return has_part(step.instruction, "wait::ld");
  if (operation.action == "store") return has_part(step.instruction, "wait::st");
  return step.action == "update" && has_part(step.instruction, "commit") &&
         step.lanes == operation.lanes;
}

bool can_meet(const Step& barrier, const WarpId& a, const WarpId& b) {
  if (has_part(barrier.instruction, "warp")) return a == b;
  return has_part(barrier.instruction, "cluster") ? a.cluster == b.cluster : a.same_block(b);
}

/// Specialised warps reach one `barrier` at different lines.
int meeting_place(const Step& step) {
  if (!step.instruction.starts_with("barrier.")) return step.line;
  return has_part(step.instruction, "cluster") ? -1 : -2;
}

class Analysis {
 public:
  Analysis(const Timeline& steps, Evidence& evidence)
      : steps_(steps), evidence_(evidence), notes_(steps.size()) {}

  void run() {
    for (Time time = 0; time < steps_.size(); ++time) index(time);
    for (Time time = 0; time < steps_.size(); ++time) {
      if (steps_[time].kind == Step::kIssue && steps_[time].mbarrier == 0) find_waits(time);
      if (steps_[time].kind == Step::kTensor) find_tensor_waits(time);
      depend_on_exit(time);
    }
    each_conflict(steps_, [this](Touch earlier, Touch later) {
      if (earlier.writes != later.writes)
        earlier.writes ? note_readers(later, earlier) : note_readers(earlier, later);
      if (!is_new(earlier, later)) return;
      const Step& step = steps_[later.time];
      depend(earlier, {role_of(step), step.line, later.writes}, step.warp, later);
    });
  }

 private:
  struct Note {
    std::size_t segment = 0;  // How often the warp had synchronised before.
    unsigned round = 0;       // How often it had been at this meeting place.
    std::uint64_t phase_before = 0;
    Time over = 0;  // For an asynchronous operation, when it had landed.
    std::vector<std::pair<Time, Cover>> waits;
  };

  void index(Time time) {
    const Step& step = steps_[time];
    std::vector<Time>& synchronizations = synchronizations_[step.warp];
    notes_[time] = {synchronizations.size(), rounds_[{step.warp, meeting_place(step)}]++, 0, time};
    if (step.kind == Step::kIssue && has_part(step.instruction, "wgmma"))
      evidence_.products[step.line].insert(std::exchange(latest_product_[step.warp], step.line));
    if (step.kind == Step::kIssue) issues_[{step.warp, step.transfer}] = time;
    if (step.kind == Step::kComplete) notes_[issues_.at({step.warp, step.transfer})].over = time;
    if (step.kind == Step::kMbarrier) {
      notes_[time].phase_before =
          std::exchange(phases_[{step.warp.cluster, step.mbarrier}], step.phase);
    }
    if (step.kind == Step::kIssue)
      notes_[time].phase_before = phases_[{step.warp.cluster, step.mbarrier}];
    if (step.kind == Step::kIssue || step.kind == Step::kComplete || step.kind == Step::kTensor)
      return;
    if (step.kind == Step::kAccess && !is_strong(step)) return;
    synchronizations.push_back(time);
    LineFacts& facts = evidence_.lines[step.line];
    facts.instruction = step.instruction;
    facts.saw_a_phase_complete |= step.phase != 0;
  }

  /// The warp's synchronisations from `from` on, and before `to`.
  std::span<const Time> during(const WarpId& warp, Time from, Time to) {
    const std::vector<Time>& all = synchronizations_[warp];
    const auto first = std::lower_bound(all.begin(), all.end(), from);
    return {first, std::lower_bound(first, all.end(), to)};
  }

  void find_waits(Time issued) {
    const Step& issue = steps_[issued];
    std::vector<std::pair<Time, Cover>>& waits = notes_[issued].waits;
    std::uint64_t commits = 0;
    for (const Time time : during(issue.warp, issued, steps_.size())) {
      const Step& step = steps_[time];
      if ((step.lanes >> issue.lowest_lane() & 1) == 0 || !same_queue(step, issue)) continue;
      commits += step.kind == Step::kCommit ? 1 : 0;
      if (step.kind != Step::kWait || commits <= step.allowed_pending) continue;
      evidence_.lines[step.line].found_work_pending |= waits.empty();
      waits.push_back({time, {step.line, commits > step.allowed_pending + 1}});
    }
  }

  void find_tensor_waits(Time issued) {
    const Step& operation = steps_[issued];
    for (const Time time : during(operation.warp, issued, steps_.size())) {
      if (!completes(steps_[time], operation)) continue;
      evidence_.lines[steps_[time].line].found_work_pending |= notes_[issued].waits.empty();
      notes_[issued].waits.push_back({time, {steps_[time].line}});
    }
  }

  /// Accesses with no synchronisation between them need only be looked at once.
  bool is_new(Touch earlier, Touch later) {
    const bool same_lane = earlier.lane == later.lane;
    const std::tuple pair{earlier.time, later.time, same_lane};
    if (std::exchange(latest_pair_, pair) == pair) return false;
    const auto key = [&](Touch touch) {
      const Step& step = steps_[touch.time];
      return Key{step.warp, notes_[touch.time].segment, step.line, touch.writes};
    };
    return seen_.insert({key(earlier), key(later), same_lane}).second;
  }

  void note_readers(Touch read, Touch write) {
    const Step& load = steps_[read.time];
    const Step& store = steps_[write.time];
    if (!load.instruction.starts_with("ld.")) return;
    const bool by_one_thread = load.warp == store.warp && std::has_single_bit(write.lanes);
    std::uint64_t lanes = read.lanes & ~(by_one_thread ? write.lanes : 0);
    Rivals& rivals = evidence_.rival_readers[{load.line, store.line}];
    rivals.all[load.warp.warp] |= lanes;
    if (by_one_thread && read.time < write.time) {
      for (const Time time : during(load.warp, read.time + 1, write.time)) {
        const Step& step = steps_[time];
        if (step.kind == Step::kAccess && (step.lanes & write.lanes) != 0 &&
            has_any(step.instruction, {"release", "acq_rel"}))
          lanes &= ~step.lanes;
      }
    }
    rivals.apart[load.warp.warp] |= lanes;
  }

  void depend_on_exit(Time time) {
    const Step& step = steps_[time];
    std::set<std::pair<std::uint64_t, bool>> uses;
    for (const Range& range : step.ranges) {
      if (range.shared) uses.insert({range.address >> kRankShift, range.written});
    }
    if (step.action == "update" && step.instruction.starts_with("mbarrier"))
      uses.insert({step.mbarrier >> kRankShift, false});
    for (const auto& use : uses) {
      if (use.first == step.warp.rank && !has_any(step.instruction, {"bulk", "wgmma"})) continue;
      const WarpId owner =
          use.first == step.warp.rank ? step.warp : WarpId{step.warp.cluster, use.first, 0};
      depend({time, step.lowest_lane(), use.second}, {Party::kExit}, owner,
             {steps_.size(), step.lowest_lane()});
    }
  }

  void depend(Touch earlier, Party party, const WarpId& warp, Touch later) {
    const Step& first = steps_[earlier.time];
    Dependence found{{role_of(first), first.line, earlier.writes}, party};
    found.reach = !first.warp.same_block(warp) ? Dependence::kGrid
                  : first.warp != warp         ? Dependence::kBlock
                  : earlier.lane != later.lane ? Dependence::kWarp
                                               : Dependence::kThread;
    found.warp_wide_read =
        first.warp == warp && !earlier.writes && has_part(first.instruction, "sync");
    const Note& note = notes_[earlier.time];
    const Time over = note.waits.empty() ? note.over : note.waits.front().first;
    // A barrier is logged on arrival, which may be before the other warp's access.
    std::span<const Time> receiving = during(warp, 0, later.time);
    const std::size_t since = during(warp, earlier.time, later.time).size();
    for (const Time time : receiving.last(since)) {
      const Step& step = steps_[time];
      found.between.insert(step.line);
      if (first.kind == Step::kIssue && step.action == "test" && step.mbarrier == first.mbarrier &&
          time > over && step.phase > note.phase_before)
        found.receipts.insert(step.line);
    }
    found.in_shared = std::any_of(first.ranges.begin(), first.ranges.end(),
                                  [](const Range& range) { return range.written && range.shared; });
    receiving = receiving.last(std::min(since + 1, receiving.size()));
    Time handed_over = first.warp == warp ? later.time : 0;
    for (const Time sent : during(first.warp, earlier.time, later.time)) {
      const Step& step = steps_[sent];
      found.between.insert(step.line);
      if (sent < over) continue;
      if ((step.kind == Step::kBarrier && meet(sent, receiving, found)) ||
          (step.action == "update" &&
           (first.kind == Step::kTensor || (first.lanes & ~step.lanes) == 0) &&
           signal(sent, receiving, found))) {
        handed_over = std::max(handed_over, sent);
      }
    }
    for (const auto& wait : note.waits) {
      if (wait.first <= handed_over) found.covers.insert(wait.second);
    }
    evidence_.dependences.insert(std::move(found));
  }

  bool meet(Time arrival, std::span<const Time> receiving, Dependence& found) const {
    const Step& barrier = steps_[arrival];
    for (const Time time : receiving) {
      if (meeting_place(steps_[time]) == meeting_place(barrier) &&
          notes_[time].round == notes_[arrival].round &&
          can_meet(barrier, barrier.warp, steps_[time].warp)) {
        found.meetings.insert({barrier.line, steps_[time].line});
        return true;
      }
    }
    return false;
  }

  bool signal(Time update, std::span<const Time> receiving, Dependence& found) const {
    for (const Time time : receiving) {
      const Step& wait = steps_[time];
      if (wait.mbarrier == steps_[update].mbarrier && wait.action == "test" &&
          wait.warp.cluster == steps_[update].warp.cluster &&
          wait.phase > notes_[update].phase_before) {
        found.through_mbarrier = true;
        return true;
      }
    }
    return false;
  }

  using Key = std::tuple<WarpId, std::size_t, int, bool>;

  const Timeline& steps_;
  Evidence& evidence_;
  std::vector<Note> notes_;
  std::map<WarpId, std::vector<Time>> synchronizations_;
  std::map<std::pair<WarpId, int>, unsigned> rounds_;
  std::map<std::pair<WarpId, std::uint64_t>, Time> issues_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> phases_;
  std::map<WarpId, int> latest_product_;
  std::tuple<Time, Time, bool> latest_pair_;
  std::set<std::tuple<Key, Key, bool>> seen_;
};

}  // namespace

void Evidence::add(const Timeline& timeline) { Analysis(timeline, *this).run(); }

}  // namespace gpusim::test

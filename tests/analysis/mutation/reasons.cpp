#include "tests/analysis/mutation/reasons.h"

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <utility>
#include <vector>

#include "tests/analysis/mutation/statements.h"

namespace gpusim::test {
namespace {

using Test = std::function<bool(const Dependence&)>;

struct Excuse {
  std::string_view reason;
  Test applies;
};

bool is_init(const Dependence& pair) {
  return pair.earlier.role == Party::kMbarrier && pair.earlier.writes;
}

bool is_atomic(const Party& party) {
  return party.role == Party::kStrong || party.role == Party::kAsyncReduction;
}

bool needs_order(const Dependence& pair) {
  return pair.reach != Dependence::kThread && !(is_atomic(pair.earlier) && is_atomic(pair.later));
}

/// Each method looks at the dependences that the mutated line could have ordered.
class Explainer {
 public:
  Explainer(const Mutant& mutant, const Evidence& evidence, const IgnoresLoad& ignores_load)
      : mutant_(mutant),
        evidence_(evidence),
        ignores_load_(ignores_load),
        facts_(evidence.lines.at(mutant.line)) {}

  std::string_view barrier() const {
    if (mutant_.change == Change::kRelaxed) return publication();
    return excuse(
        [&](const Dependence& pair) { return spans(pair) && needs_order(pair); },
        "no two threads' accesses conflict across it",
        {other_barrier(),
         {"an mbarrier orders the same accesses",
          [](const Dependence& pair) { return pair.through_mbarrier; }},
         {"the same warp read with ldmatrix or wgmma, which all its lanes finish together",
          [&](const Dependence& pair) { return pair.warp_wide_read; }},
         unused_value(),
         {"the lanes that use the value release together with the writer, which is one MEMBAR for "
          "all",
          [&](const Dependence& pair) { return is_ignored(pair, &Rivals::apart); }}});
  }

  std::string_view mbarrier() const {
    if (mutant_.change != Change::kDeleted) return publication();
    return facts_.saw_a_phase_complete ? "" : "the wait passes at once on a fresh mbarrier";
  }

  std::string_view group_wait() const {
    if (!facts_.found_work_pending) return "nothing is pending at the wait";
    const bool read_only = mutant_.change == Change::kReadOnly;
    const auto is_mutated = [&](const Cover& cover) { return cover.line == mutant_.line; };
    const auto survives = [&](const Cover& cover) {
      return !is_mutated(cover) || (cover.with_slack && mutant_.change == Change::kCountRaised);
    };
    return excuse(
        [&](const Dependence& pair) {
          return std::any_of(pair.covers.begin(), pair.covers.end(), is_mutated) &&
                 (pair.earlier.writes || !read_only);
        },
        "the launch never touches the copy's destination again",
        {{"another wait comes before the use", [&](const Dependence& pair) {
            return std::any_of(pair.covers.begin(), pair.covers.end(), survives);
          }}});
  }

  std::string_view tensor_fence() const {
    return excuse(
        [&](const Dependence& pair) {
          return spans(pair) && needs_order(pair) && pair.earlier.role == Party::kTensorCore &&
                 pair.later.role == Party::kTensorCore;
        },
        "no two threads' accesses conflict across it",
        {{"the fence is a NOP, and a barrier or an mbarrier orders the same accesses",
          [](const Dependence& pair) {
            return pair.through_mbarrier || !pair.meetings.empty() ||
                   pair.reach == Dependence::kWarp;
          }}});
  }

  std::string_view proxy_fence() const {
    return excuse(
        [&](const Dependence& pair) {
          return spans(pair) && pair.earlier.role <= Party::kCpAsync &&
                 (pair.later.role == Party::kAsyncProxy ||
                  pair.later.role == Party::kAsyncReduction ||
                  pair.later.role == Party::kTensorCore);
        },
        "no ordinary access conflicts with an async-proxy one across it",
        {{"another proxy fence lies between the same accesses",
          [&](const Dependence& pair) { return has_other(pair, "fence.proxy.async"); }},
         {"it follows only an mbarrier's init, and copies reach their mbarrier through the generic "
          "proxy",
          [](const Dependence& pair) { return pair.earlier.role == Party::kMbarrier; }}});
  }

  std::string_view init_fence() const {
    return excuse(
        [&](const Dependence& pair) { return spans(pair) && needs_order(pair) && is_init(pair); },
        "no other thread uses an mbarrier that was initialised before it",
        {{"a barrier releases the mbarrier's init anyway", [&](const Dependence& pair) {
            return std::any_of(pair.meetings.begin(), pair.meetings.end(), [&](auto lines) {
              return !has_part(evidence_.lines.at(lines.first).instruction, "relaxed");
            });
          }}});
  }

  /// Of a thread fence, or of an access with semantics or a scope.
  std::string_view ordering() const {
    const bool narrowed = mutant_.change == Change::kScopeNarrowed;
    return excuse(
        [&](const Dependence& pair) {
          const bool own = pair.earlier.line == mutant_.line || pair.later.line == mutant_.line;
          if (narrowed && pair.reach != Dependence::kGrid) return false;
          return (narrowed && own) || (spans(pair) && needs_order(pair));
        },
        narrowed ? "nothing passes between blocks through it"
                 : "no plain data passes between threads through it",
        {other_barrier(), unused_value()});
  }

 private:
  /// A relaxed or narrowed barrier still shows that what came before is over.
  std::string_view publication() const {
    const bool is_arrival = has_part(facts_.instruction, "arrive");
    return excuse(
        [&](const Dependence& pair) {
          return spans(pair) && needs_order(pair) && pair.later.role != Party::kExit;
        },
        "no two threads' accesses conflict across it",
        {other_barrier(),
         {"it only has to show that reads are over",
          [](const Dependence& pair) { return !pair.earlier.writes; }},
         {"it only has to show that a tcgen05 operation is over, as nothing caches tensor memory",
          [](const Dependence& pair) { return pair.earlier.role == Party::kTensorCore; }},
         {"the reader waits elsewhere for the copy's own signal, which is a release",
          [&](const Dependence& pair) {
            return pair.receipts.size() > pair.receipts.count(mutant_.line);
          }},
         {"fence.mbarrier_init releases the init, which is all that passes through it",
          [&](const Dependence& pair) {
            return is_init(pair) && is_arrival && has_other(pair, "fence.mbarrier_init");
          }},
         {"it receives only a copy's bytes in shared memory, and a wider scope only empties the L1 "
          "cache",
          [&](const Dependence& pair) {
            return mutant_.change == Change::kScopeNarrowed && pair.in_shared &&
                   pair.receipts.contains(mutant_.line);
          }}});
  }

  /// Every relevant dependence needs an excuse. They go from the strongest to the weakest, and the
  /// weakest that was needed is the reason.
  std::string_view excuse(const Test& relevant, std::string_view if_none,
                          const std::vector<Excuse>& excuses) const {
    std::ptrdiff_t weakest = -1;
    for (const Dependence& pair : evidence_.dependences) {
      if (!relevant(pair)) continue;
      const auto found = std::find_if(excuses.begin(), excuses.end(),
                                      [&](const Excuse& one) { return one.applies(pair); });
      if (found == excuses.end()) return "";
      weakest = std::max(weakest, found - excuses.begin());
    }
    return weakest < 0 ? if_none : excuses[weakest].reason;
  }

  bool spans(const Dependence& pair) const { return pair.between.contains(mutant_.line); }

  Excuse other_barrier() const {
    return {"another barrier separates the same accesses", [this](const Dependence& pair) {
              return std::any_of(pair.meetings.begin(), pair.meetings.end(), [&](auto lines) {
                return lines.first != mutant_.line && lines.second != mutant_.line;
              });
            }};
  }

  bool is_ignored(const Dependence& pair, Threads Rivals::*readers) const {
    const auto [load, write] = pair.earlier.writes ? std::pair(pair.later, pair.earlier)
                                                   : std::pair(pair.earlier, pair.later);
    const auto rivals = evidence_.rival_readers.find({load.line, write.line});
    return rivals != evidence_.rival_readers.end() &&
           ignores_load_(load.line, rivals->second.*readers);
  }

  Excuse unused_value() const {
    return {"the threads whose loads race drop the value: spoiling it changes no output",
            [this](const Dependence& pair) { return is_ignored(pair, &Rivals::all); }};
  }

  bool has_other(const Dependence& pair, std::string_view instruction) const {
    return std::any_of(pair.between.begin(), pair.between.end(), [&](int line) {
      return line != mutant_.line && evidence_.lines.at(line).instruction.starts_with(instruction);
    });
  }

  const Mutant& mutant_;
  const Evidence& evidence_;
  const IgnoresLoad& ignores_load_;
  const LineFacts& facts_;
};

}  // namespace

std::string_view reason_for(const Mutant& mutant, const Evidence& evidence,
                            const IgnoresLoad& ignores_load) {
  if (mutant.target == Target::kWgmmaFence) return "";  // The log does not show registers.
  if (!evidence.lines.contains(mutant.line)) return "it is never executed";
  const Explainer explain(mutant, evidence, ignores_load);
  switch (mutant.target) {
    case Target::kBarrier:
      return explain.barrier();
    case Target::kMbarrier:
      return explain.mbarrier();
    case Target::kTensorFence:
      return explain.tensor_fence();
    case Target::kTensorWait:
    case Target::kTensorCommit:
    case Target::kGroupWait:
      return explain.group_wait();
    case Target::kProxyFence:
      return explain.proxy_fence();
    case Target::kTensorMapFence:
      return "";
    case Target::kInitFence:
      return explain.init_fence();
    default:
      return explain.ordering();
  }
}

}  // namespace gpusim::test

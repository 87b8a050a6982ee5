// The PTX manual's causality order and the axioms that use it, for one outcome of one program.
// Every write to a word has its own value, so the outcome says which write each read saw.
#include <algorithm>
#include <bitset>

#include "hwcheck/litmus/verdict.h"

namespace gpusim::hwcheck::litmus {
namespace {

constexpr std::size_t kMaxEvents = 16;
using Relation = std::vector<std::bitset<kMaxEvents>>;

struct Event : Step {
  std::size_t lane;  ///< Numbered through the whole program.
  unsigned block;
};

Relation closure(Relation relation) {
  for (std::size_t via = 0; via < relation.size(); ++via) {
    for (std::bitset<kMaxEvents>& row : relation) {
      if (row[via]) row |= relation[via];
    }
  }
  return relation;
}

class Execution {
 public:
  explicit Execution(const Program& program) : program_(program) {
    for (std::size_t i = 0; i < program.threads.size(); ++i) {
      const Thread& thread = program.threads[i];
      for (const Step& step : thread.steps) {
        events_.push_back({step, 2 * i + (step.lanes == Lanes::kSecond ? 1 : 0), thread.block});
      }
    }
    observed_ =
        closure(where([&](auto a, auto b) { return reads_from(a, b) && morally_strong(a, b); }));
  }

  /// Whether some order of the fence.sc operations keeps the axioms.
  bool is_allowed() const {
    std::vector<std::size_t> fences;
    for (std::size_t i = 0; i < events_.size(); ++i) {
      if (events_[i].sem == Sem::kSc) fences.push_back(i);
    }
    const Relation fixed =
        where([&](auto a, auto b) { return in_program_order(a, b) || synchronizes(a, b); });
    do {
      Relation base = fixed;
      for (std::size_t later = 0; later < fences.size(); ++later) {
        for (std::size_t i = 0; i < later; ++i) {
          if (morally_strong(fences[i], fences[later])) base[fences[i]].set(fences[later]);
        }
      }
      if (keeps_axioms(closure(base))) return true;
    } while (std::next_permutation(fences.begin(), fences.end()));
    return false;
  }

 private:
  template <class Holds>
  Relation where(Holds holds) const {
    Relation relation(events_.size());
    for (std::size_t a = 0; a < events_.size(); ++a) {
      for (std::size_t b = 0; b < events_.size(); ++b) relation[a][b] = holds(a, b);
    }
    return relation;
  }

  template <class Holds>
  bool any_pair(Holds holds) const {
    const Relation relation = where(holds);
    return std::any_of(relation.begin(), relation.end(), [](const auto& row) { return row.any(); });
  }

  bool in_program_order(std::size_t a, std::size_t b) const {
    return a < b && events_[a].lane == events_[b].lane;
  }

  bool reads_from(std::size_t write, std::size_t read) const {
    const Event& from = events_[write];
    const Event& to = events_[read];
    return from.writes() && to.reads() && from.place == to.place && from.value == to.value_read();
  }

  bool morally_strong(std::size_t a, std::size_t b) const {
    const Scope needed = events_[a].block == events_[b].block        ? Scope::kCta
                         : program_.placement == Placement::kCluster ? Scope::kCluster
                                                                     : Scope::kGpu;
    const auto reaches = [=](const Event& one) {
      return one.sem != Sem::kPlain && one.scope >= needed;
    };
    return reaches(events_[a]) && reaches(events_[b]);
  }

  /// Whether a release pattern starts at `a`, and an acquire pattern that observes it ends at `b`.
  bool synchronizes(std::size_t a, std::size_t b) const {
    return morally_strong(a, b) && any_pair([&](std::size_t write, std::size_t read) {
             const bool releases = events_[a].op == Op::kFence
                                       ? in_program_order(a, write)
                                       : a == write && events_[a].sem == Sem::kRelease;
             const bool acquires = events_[b].op == Op::kFence
                                       ? in_program_order(read, b)
                                       : b == read && events_[b].sem == Sem::kAcquire;
             return releases && acquires && observed_[write][read];
           });
  }

  /// Whether the outcome denies that `a` comes before `b`.
  bool contradicts(std::size_t a, std::size_t b) const {
    const Event& first = events_[a];
    const Event& second = events_[b];
    if (a == b) return first.sem == Sem::kSc;
    if (reads_from(b, a)) return true;
    if (!first.writes() || first.place != second.place) return false;
    const bool survives =
        std::any_of(program_.finals.begin(), program_.finals.end(), [&](const Final& final) {
          return final.place == first.place && final.value == first.value;
        });
    return (second.reads() && second.value_read() == 0) || (second.writes() && survives);
  }

  /// Causality order is `base`, or an observation and then `base`.
  bool keeps_axioms(const Relation& base) const {
    Relation causes = base;
    for (std::size_t write = 0; write < events_.size(); ++write) {
      for (std::size_t read = 0; read < events_.size(); ++read) {
        if (observed_[write][read]) causes[write] |= base[read];
      }
    }
    return !any_pair(
        [&](std::size_t a, std::size_t b) { return causes[a][b] && contradicts(a, b); });
  }

  const Program& program_;
  std::vector<Event> events_;
  Relation observed_;
};

}  // namespace

bool axioms_forbid(const Program& program) { return !Execution(program).is_allowed(); }

}  // namespace gpusim::hwcheck::litmus

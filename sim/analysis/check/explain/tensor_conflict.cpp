#include "sim/analysis/check/explain/tensor_conflict.h"

#include <fmt/core.h>

#include "sim/core/machine/cluster.h"

namespace gpusim::check {
namespace {

constexpr Rule kUnwaitedMma{"unwaited-mma", FindingKind::kAsyncHazard};
constexpr Rule kUnwaitedTensorAccess{"unwaited-tensor-access", FindingKind::kAsyncHazard};
constexpr Rule kTensorMemoryRace{"tensor-memory-race", FindingKind::kRace};
constexpr Rule kMissingWaitLd{"missing-wait-ld", FindingKind::kAsyncHazard, Severity::kWarning};
constexpr Rule kEarlyInval{"inval-before-commit", FindingKind::kAsyncHazard, Severity::kWarning};

class TensorExplanation {
 public:
  TensorExplanation(const Probe& probe, const Conflict& conflict)
      : probe_(probe), conflict_(conflict), earlier_(conflict.earlier), later_(probe.record) {}

  const Rule& rule() const {
    if (earlier_.tensor == TensorAction::kCommit && later_.role == Role::kMbarrierInval &&
        earlier_.rank == later_.rank) {
      return kEarlyInval;
    }
    if (is_pipelined(earlier_.tensor)) return kUnwaitedMma;
    if (conflict_.problem == Conflict::Problem::kOnlyUsed) return kMissingWaitLd;
    return earlier_.tensor != TensorAction::kAllocate && knows_of_issue() ? kUnwaitedTensorAccess
                                                                          : kTensorMemoryRace;
  }

  void describe(Finding& finding) const {
    const LaunchContext& launch = probe_.warp.cluster().launch();
    finding.message = message();
    finding.sites = {site_of(launch, later_, conflict_.lanes, fmt::format("this {}", deed().noun)),
                     site_of(launch, earlier_, conflict_.earlier_lanes,
                             fmt::format("the {} was issued here", agent_of(earlier_)))};
    finding.help = is_pipelined(earlier_.tensor)   ? pipeline_help()
                   : &rule() == &kTensorMemoryRace ? race_help()
                                                   : wait_help();
  }

 private:
  struct Deed {
    std::string_view noun;
    std::string_view done;
  };

  Deed deed() const {
    if (later_.tensor == TensorAction::kFree) return {"deallocation", "freed"};
    if (later_.role == Role::kMbarrierInit) return {"mbarrier.init", "initialised"};
    if (later_.role == Role::kMbarrierInval) return {"mbarrier.inval", "invalidated"};
    return later_.writes() ? Deed{"write", "written"} : Deed{"read", "read"};
  }

  bool same_warp() const { return earlier_.warp == later_.warp; }
  bool knows_of_issue() const {
    return same_warp() ||
           probe_.view.known[kExecuted].known_lanes(earlier_.warp, earlier_.issue_epoch) != 0;
  }

  std::string message() const {
    const bool has_agent = later_.asynchronous && later_.tensor != TensorAction::kFree;
    const std::string access =
        fmt::format("{} is {}{}", describe_address(probe_.warp, conflict_.address), deed().done,
                    has_agent ? fmt::format(" by a {}", agent_of(later_)) : "");
    const std::string_view whose = same_warp()                    ? "a"
                                   : earlier_.rank == later_.rank ? "another warp's"
                                                                  : "another block's";
    if (&rule() == &kMissingWaitLd)
      return fmt::format("{} after {} tcgen05.ld that nothing has waited for", access, whose);
    const std::string_view doing = earlier_.tensor == TensorAction::kAllocate ? "allocating"
                                   : earlier_.tensor == TensorAction::kCommit ? "arriving on"
                                   : earlier_.writes()                        ? "writing"
                                                                              : "reading";
    return fmt::format("{} while {} {} may still be {} it", access, whose, agent_of(earlier_),
                       doing);
  }

  std::string pipeline_help() const {
    const Op* commit = probe_.cluster.tensors().commit_after(
        earlier_.warp, lowest_lane(earlier_.lanes), earlier_.done.epoch);
    const std::string wait =
        commit != nullptr
            ? fmt::format(
                  "wait on the mbarrier of the tcgen05.commit at {}, with the parity of that "
                  "commit's phase",
                  describe_line(probe_.warp.kernel(), *commit))
            : fmt::format(
                  "let the thread that issues the {} execute tcgen05.commit, and wait on "
                  "that mbarrier",
                  agent_of(earlier_));
    if (earlier_.tensor == TensorAction::kCommit)
      return fmt::format("a commit arrives only once the work before it is over: first {}", wait);
    if (!knows_of_issue()) {
      return fmt::format(
          "before this {0}, {1}; or, if the {0} is meant to come first, make the "
          "issuing thread wait for it",
          deed().noun, wait);
    }
    return fmt::format(
        "a barrier, a plain arrival or another thread's commit does not wait for a "
        "{}: before this {}, {}",
        agent_of(earlier_), deed().noun, wait);
  }

  std::string wait_help() const {
    const std::string wait =
        fmt::format("execute tcgen05.wait::{} in that warp, before {}",
                    earlier_.tensor == TensorAction::kLoad ? "ld" : "st",
                    same_warp() ? fmt::format("this {}", deed().noun)
                                : "the arrival or barrier that hands the columns over");
    return (&rule() == &kMissingWaitLd
                ? "only the use of its registers shows the load to be over: "
                : "barriers, arrivals and tcgen05.fence wait for nothing: ") +
           wait;
  }

  std::string race_help() const {
    const std::string_view barrier =
        earlier_.rank == later_.rank ? "__syncthreads() (bar.sync), or an mbarrier arrival and wait"
                                     : "a cluster barrier (cluster.sync()), or an arrival on this "
                                       "block's mbarrier and a wait";
    if (earlier_.tensor == TensorAction::kAllocate)
      return fmt::format("between the allocation and any use of its columns, put {}", barrier);
    const bool has_waited =
        probe_.cluster.tensors().has_waited(earlier_.warp, earlier_.tensor, earlier_.done.epoch);
    std::string order = fmt::format(
        fmt::runtime(
            has_waited
                ? "between that warp's tcgen05.wait::{} and this {}, put {}"
                : "that warp must execute tcgen05.wait::{}; between that and this {}, put {}"),
        earlier_.tensor == TensorAction::kLoad ? "ld" : "st", deed().noun, barrier);
    if (!is_pipelined(later_.tensor)) return order;
    return fmt::format(
        "if the {0} is meant to come second, it must wait for a tcgen05.commit that "
        "follows the {1}; if not, {2}",
        agent_of(earlier_), agent_of(later_), order);
  }

  const Probe& probe_;
  const Conflict& conflict_;
  const Record& earlier_;
  const Record& later_;
};

}  // namespace

void report_tensor_conflict(Findings& findings, const Probe& probe, const Conflict& conflict) {
  const TensorExplanation explanation(probe, conflict);
  findings.add(explanation.rule(), probe.warp.kernel(), *probe.record.op, *conflict.earlier.op,
               [&](Finding& finding) { explanation.describe(finding); });
}

}  // namespace gpusim::check

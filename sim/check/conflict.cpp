#include "sim/check/conflict.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/machine/describe.h"

namespace gpusim::check {
namespace {

using Problem = Conflict::Problem;
using Kind = FindingKind;

constexpr Rule kDataRace{"data-race", Kind::kRace};
constexpr Rule kWarpRace{"warp-race", Kind::kRace};
constexpr Rule kWeakFlag{"weak-flag", Kind::kRace};
constexpr Rule kNarrowScope{"narrow-scope", Kind::kRace};
constexpr Rule kSameValueStores{"same-value-stores", Kind::kRace, Severity::kWarning};
constexpr Rule kCasSeedLoad{"cas-seed-load", Kind::kRace, Severity::kWarning};
constexpr Rule kUnwaitedCopy{"unwaited-copy", Kind::kAsyncHazard};
constexpr Rule kUnsharedWait{"unshared-wait", Kind::kAsyncHazard};
constexpr Rule kEarlyCopy{"early-copy", Kind::kAsyncHazard};
constexpr Rule kMbarrierInitRace{"mbarrier-init-race", Kind::kMbarrier};
constexpr Rule kMissingProxyFence{"missing-proxy-fence", Kind::kProxyFence};
constexpr Rule kMissingTensormapFence{"missing-tensormap-fence", Kind::kProxyFence};
constexpr Rule kRefillWithoutProxyFence{"refill-without-proxy-fence", Kind::kProxyFence,
                                        Severity::kWarning};
constexpr Rule kCpAsyncToWgmma{"cp-async-to-wgmma", Kind::kProxyFence, Severity::kWarning};

std::string_view scope_name(Scope scope) {
  return std::array<std::string_view, 4>{".cta", ".cluster", ".gpu",
                                         ".sys"}[static_cast<int>(scope)];
}

// "read", "copy's write".
std::string noun_for(const Record& record) {
  if (record.role != Role::kData)
    return record.role == Role::kMbarrierInit ? "mbarrier.init" : "mbarrier operation";
  if (record.proxy == Proxy::kTensorMap) return "copy's use of its tensor map";
  const std::string verb = record.kind == AccessKind::kAtomic ? "atomic update"
                           : record.writes()                  ? "write"
                                                              : "read";
  if (!record.asynchronous) return verb;
  return (record.queue == GroupQueue::kMatrix ? "wgmma's " : "copy's ") + verb;
}

class Explanation {
 public:
  Explanation(const Probe& probe, const Conflict& conflict)
      : probe_(probe),
        conflict_(conflict),
        earlier_(conflict.earlier),
        later_(probe.record),
        kernel_(probe.warp.kernel()),
        distance_(earlier_.home().distance_to(later_.home())) {}

  const Rule& rule() const {
    if (conflict_.problem == Problem::kSameValue) return kSameValueStores;
    if (conflict_.problem != Problem::kUnordered) return proxy_rule();
    if (earlier_.role != Role::kData && later_.role != Role::kData) return kMbarrierInitRace;
    if (earlier_.asynchronous) return issuer_has_waited() ? kUnsharedWait : kUnwaitedCopy;
    if (later_.asynchronous) return kEarlyCopy;
    if (earlier_.scope && later_.scope) return kNarrowScope;
    if (seeds(earlier_, later_) || seeds(later_, earlier_)) return kCasSeedLoad;
    if (same_warp()) return kWarpRace;
    return weak_flag_help().empty() ? kDataRace : kWeakFlag;
  }

  void fill(const Rule& rule, Finding& finding) const {
    const LaunchContext& launch = probe_.warp.cluster().launch();
    finding.message =
        fmt::format(fmt::runtime(message_for(rule)), fmt::arg("later", noun_for(later_)),
                    fmt::arg("earlier", noun_for(earlier_)), fmt::arg("who", other_party()),
                    fmt::arg("place", describe_address(probe_.warp, conflict_.address)));
    finding.sites = {site_of(launch, later_, conflict_.lanes, "this " + noun_for(later_)),
                     site_of(launch, earlier_, conflict_.earlier_lanes,
                             "the " + noun_for(earlier_) + " that came first in this run")};
    finding.help = help_for(rule);
  }

 private:
  bool same_warp() const { return distance_ == Scope::kBlock && earlier_.warp == later_.warp; }
  bool in_shared() const { return in_window(conflict_.address, kSharedWindow); }
  std::string line_of(const Op* op) const { return describe_line(kernel_, *op); }

  bool seeds(const Record& load, const Record& atomic) const {
    return atomic.scope && !load.writes() && kernel_.traits_of(*load.op).seeds_compare_and_swap;
  }

  const Rule& proxy_rule() const {
    if (later_.proxy == Proxy::kTensorMap) return kMissingTensormapFence;
    if (!earlier_.writes() || conflict_.problem == Problem::kUnfencedAfterUse)
      return kRefillWithoutProxyFence;
    return earlier_.asynchronous && later_.queue == GroupQueue::kMatrix ? kCpAsyncToWgmma
                                                                        : kMissingProxyFence;
  }

  // Null if the transfer has no queue, or its cluster is out of reach.
  const GroupProgress* progress() const {
    if (!earlier_.queue || distance_ == Scope::kDevice) return nullptr;
    return &*probe_.cluster.of(earlier_.warp).queue(*earlier_.queue);
  }

  bool issuer_has_waited() const {
    return progress() != nullptr &&
           (conflict_.earlier_lanes &
            ~progress()->waited_lanes(earlier_.done.actor, earlier_.done.epoch)) == 0;
  }

  std::string_view other_party() const {
    if (same_warp())
      return conflict_.earlier_lanes == conflict_.lanes && lane_count(conflict_.lanes) == 1
                 ? "the same thread"
                 : "another lane of the warp";
    return distance_ == Scope::kBlock ? "another warp" : "another block";
  }

  static std::string_view message_for(const Rule& rule) {
    if (&rule == &kSameValueStores)
      return "several threads store the same value to {place}, in no particular order";
    if (&rule == &kCasSeedLoad)
      return "a plain load of {place} seeds a compare-and-swap, and races with atomics";
    if (&rule == &kMbarrierInitRace)
      return "nothing orders the {later} on {place} with the {earlier} by {who}";
    if (&rule == &kNarrowScope)
      return "the {later} of {place} is not atomic with respect to the {earlier} by {who}";
    if (&rule == &kUnwaitedCopy)
      return "a {later} of {place} while a {earlier} of it may still be under way";
    if (&rule == &kUnsharedWait)
      return "a {later} of {place} is not ordered after the wait by {who} for a {earlier} of it";
    if (&rule == &kEarlyCopy)
      return "a {later} at {place} may start before the {earlier} by {who} is done";
    if (rule.kind == Kind::kProxyFence)
      return "no proxy fence stands between the {earlier} of {place} and the {later}";
    return "nothing orders the {later} of {place} with the {earlier} by {who}";
  }

  std::string barrier_help() const {
    if (same_warp()) return "__syncwarp() (bar.warp.sync)";
    if (distance_ == Scope::kBlock)
      return "__syncthreads() (bar.sync), or an mbarrier arrival and wait,";
    if (distance_ == Scope::kCluster)
      return "a cluster barrier, or an mbarrier arrival and wait at .cluster scope,";
    return "a .release write and an .acquire read of a flag, at .gpu scope,";
  }

  std::string weak_flag_help() const {
    const auto covers = [&](const Knowledge& knowledge, Plane plane) {
      return (conflict_.earlier_lanes & ~probe_.known_lanes(knowledge, plane, earlier_)) == 0;
    };
    const WarpOrder::Flag& flag = probe_.order.last_flag;
    const auto& observed = probe_.view.observed;
    if (std::any_of(observed.begin(), observed.end(),
                    [&](const Knowledge& one) { return covers(one, kVisible); })) {
      return fmt::format(
          "the other thread released, but this one never acquired: make the read of the flag{} "
          ".acquire, or put a fence after it, at {} scope or wider",
          flag.read != nullptr ? " at " + line_of(flag.read) : "", scope_name(distance_));
    }
    if (covers(probe_.view.known, kExecuted)) {
      return fmt::format(
          "the mbarrier or cluster barrier between them does not publish writes: the arrival "
          "needs .release and the wait .acquire, both at {} scope",
          scope_name(distance_));
    }
    if (flag.write == nullptr || flag.writer != earlier_.home() || flag.serial < earlier_.serial)
      return "";
    return fmt::format(
        "{} reads a flag that {} wrote, which does not order this: the write needs .release "
        "(or a fence before it) and the read .acquire (or a fence after it), both at {} scope "
        "or wider, with a barrier between each of them and any other thread's access",
        line_of(flag.read), line_of(flag.write), scope_name(distance_));
  }

  std::string wait_help() const {
    if (!earlier_.queue) {
      return "wait first on the mbarrier that the copy signals, with the parity of the copy's "
             "phase; that "
             "phase must expect all of the copy's bytes";
    }
    if (progress() == nullptr) {
      return "the issuing thread must wait for its group, without .read, before it releases the "
             "data to other blocks";
    }
    const auto status =
        progress()->status(lowest_lane(conflict_.earlier_lanes), earlier_.done.epoch);
    if (status.commit == nullptr) {
      return "it is in no group yet: commit_group, then wait_group, before this access; a barrier "
             "alone does not wait for it";
    }
    if (status.wait == nullptr) {
      return fmt::format(
          "nothing has waited for the group committed at {}: add a wait_group before this "
          "access; a barrier alone does not wait for it",
          line_of(status.commit));
    }
    if (status.allowed_pending <= status.newer_groups) {
      return fmt::format(
          "`wait_group.read` at {} frees only the source: drop .read to wait for the destination",
          line_of(status.wait));
    }
    return fmt::format(
        "`wait_group {}` at {} leaves the group committed at {} pending; {} is the largest safe "
        "count",
        status.allowed_pending, line_of(status.wait), line_of(status.commit), status.newer_groups);
  }

  std::string help_for(const Rule& rule) const {
    if (&rule == &kSameValueStores)
      return "this is harmless while the values agree; let one thread store, or use st.relaxed";
    if (&rule == &kCasSeedLoad)
      return "a stale value only costs a retry; ld.relaxed would make it legal";
    if (&rule == &kWeakFlag) return weak_flag_help();
    if (&rule == &kUnwaitedCopy) return wait_help();
    if (&rule == &kUnsharedWait) {
      return fmt::format(
          "a wait covers only the thread that waits: put {} between the wait and this access",
          barrier_help());
    }
    if (&rule == &kNarrowScope) {
      return fmt::format("their scopes are {} and {}, but both need {} or wider",
                         scope_name(*later_.scope), scope_name(*earlier_.scope),
                         scope_name(distance_));
    }
    if (&rule == &kMissingTensormapFence) {
      return "after changing a map, execute fence.proxy.tensormap::generic.release; then, in the "
             "block that "
             "uses it, fence.proxy.tensormap::generic.acquire on its address";
    }
    if (rule.kind == Kind::kProxyFence) {
      return fmt::format(
          "execute fence.proxy.async{} after the {}: in that thread before it synchronises, or "
          "in the issuing thread afterwards",
          in_shared() ? ".shared::cta" : ".global",
          earlier_.asynchronous ? "wait for the copy" : noun_for(earlier_));
    }
    if (distance_ == Scope::kDevice) {
      return fmt::format("give each block its own memory, use atomics, or put {} between them",
                         barrier_help());
    }
    return fmt::format("put {} between them", barrier_help());
  }

  const Probe& probe_;
  const Conflict& conflict_;
  const Record& earlier_;
  const Record& later_;
  const Kernel& kernel_;
  Scope distance_;
};

}  // namespace

void report(Findings& findings, const Probe& probe, const Conflict& conflict) {
  const Explanation explanation(probe, conflict);
  const Rule& rule = explanation.rule();
  findings.add(rule, probe.warp.kernel(), *probe.record.op, *conflict.earlier.op,
               [&](Finding& finding) { explanation.fill(rule, finding); });
}

Site site_of(const LaunchContext& launch, const Record& record, LaneMask lanes, std::string label) {
  return launch.kernel.site(launch.kernel.pc_of(*record.op),
                            launch.block_position(record.cluster, record.rank),
                            record.warp % launch.block_warps(), lanes, std::move(label));
}

}  // namespace gpusim::check

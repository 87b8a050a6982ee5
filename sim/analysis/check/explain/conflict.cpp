#include "sim/analysis/check/explain/conflict.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/analysis/check/explain/repairs.h"
#include "sim/analysis/check/explain/tensor_conflict.h"
#include "sim/core/machine/describe.h"

namespace gpusim::check {
namespace {

using Problem = Conflict::Problem;
using Kind = FindingKind;

constexpr Rule kDataRace{"data-race", Kind::kRace};
constexpr Rule kWarpRace{"warp-race", Kind::kRace};
constexpr Rule kWeakFlag{"weak-flag", Kind::kRace};
constexpr Rule kNarrowScope{"narrow-scope", Kind::kRace};
constexpr Rule kSameValueStores{"same-value-stores", Kind::kRace, Severity::kWarning};
constexpr Rule kRestored = kSameValueStores;
constexpr Rule kStaleRead{"stale-read", Kind::kRace};
constexpr Rule kLostWrite{"lost-write", Kind::kRace};
constexpr Rule kLostUpdate = kLostWrite;
constexpr Rule kWarpSynchronous{"warp-synchronous", Kind::kRace, Severity::kWarning};
constexpr Rule kOnlyMet = kWarpSynchronous;
constexpr Rule kFlagWorksInPractice{kWeakFlag.code, kWeakFlag.kind, Severity::kWarning};
constexpr Rule kUncachedFlag = kFlagWorksInPractice;
constexpr Rule kRelaxedWait{"relaxed-wait", Kind::kAsyncHazard, Severity::kWarning};
constexpr Rule kUnwaitedCopy{"unwaited-copy", Kind::kAsyncHazard};
constexpr Rule kUnwaitedStore{"unwaited-store", Kind::kAsyncHazard};
constexpr Rule kUnsharedWait{"unshared-wait", Kind::kAsyncHazard};
constexpr Rule kEarlyCopy{"early-copy", Kind::kAsyncHazard};
constexpr Rule kMbarrierInitRace{"mbarrier-init-race", Kind::kMbarrier};
constexpr Rule kMbarrierAsData{"mbarrier-as-data", Kind::kMbarrier};
constexpr Rule kNoncoherentLoad{"noncoherent-load", Kind::kRace};
constexpr Rule kWriteAfterNoncoherentLoad{"write-after-noncoherent-load", Kind::kRace,
                                          Severity::kWarning};
constexpr Rule kMissingProxyFence{"missing-proxy-fence", Kind::kProxyFence};
constexpr Rule kUnfinishedLoad = kMissingProxyFence;
constexpr Rule kMissingTensormapFence{"missing-tensormap-fence", Kind::kProxyFence};
constexpr Rule kRefillWithoutProxyFence{"refill-without-proxy-fence", Kind::kProxyFence,
                                        Severity::kWarning};
constexpr Rule kCpAsyncToWgmma{"cp-async-to-wgmma", Kind::kProxyFence, Severity::kWarning};

// An access in the forms that messages need.
struct Words {
  std::string_view noun;
  std::string_view done;
  std::string_view doing;
};

Words words_for(const Record& record) {
  if (record.role == Role::kMbarrierInit) return {"mbarrier.init", "initialised", "initialising"};
  if (record.role == Role::kMbarrierInval) return {"mbarrier.inval", "invalidated", "invalidating"};
  if (record.role != Role::kData || record.proxy == Proxy::kTensorMap) {
    return {"use", "used", "using"};
  }
  if (record.kind == AccessKind::kAtomic) return {"atomic update", "updated", "updating"};
  return record.writes() ? Words{"write", "written", "writing"} : Words{"read", "read", "reading"};
}

// "read", "copy's write".
std::string noun_for(const Record& record) {
  const std::string_view noun = words_for(record).noun;
  return record.asynchronous ? fmt::format("{}'s {}", agent_of(record), noun) : std::string(noun);
}

std::string_view message_for(const Rule& rule) {
  if (&rule == &kSameValueStores)
    return "several threads store the same value to {place}, in no particular order";
  if (&rule == &kStaleRead)
    return "the {later} of {place} and the {earlier} by {who} are volatile or relaxed, and nothing "
           "orders them";
  if (&rule == &kLostWrite)
    return "nothing orders the {later} of {place} with the {earlier} by {who}, so a reset may wipe "
           "out the other";
  if (&rule == &kLostUpdate)
    return "several lanes read {place} and each stores its own update, so all but one are lost";
  if (&rule == &kWarpSynchronous)
    return "the {later} of {place} follows the {earlier} by {who} only while they run in step";
  if (&rule == &kUncachedFlag) return "{place} is polled, but the store to it is not atomic";
  if (&rule == &kRestored)
    return "{place} is read while {who} stores the value that it already has";
  if (&rule == &kOnlyMet)
    return "the {later} of {place} follows the {earlier} by {who} only because one lane has "
           "signalled for its warp";
  if (&rule == &kFlagWorksInPractice)
    return "the {later} of {place} follows the {earlier} by {who} on today's GPUs, but not by "
           "the manual";
  if (&rule == &kRelaxedWait)
    return "{place} is {later_done} after a copy has written it, but nothing acquires its bytes";
  if (&rule == &kUnfinishedLoad)
    return "a copy may overwrite {place} while a load of it is still queued";
  if (&rule == &kMbarrierInitRace)
    return "nothing orders the {later} of the mbarrier at {place} with the {earlier} by {who}";
  if (&rule == &kMbarrierAsData)
    return "{place} is both an mbarrier and data: this {later} follows the {earlier}";
  if (&rule == &kNoncoherentLoad || &rule == &kWriteAfterNoncoherentLoad)
    return "{place} is read by a non-coherent load, but the same launch writes it";
  if (&rule == &kNarrowScope)
    return "the {later} of {place} is not atomic with respect to the one by {who}";
  if (&rule == &kUnwaitedCopy)
    return "{place} is {later_done} while a {earlier_agent} may still be {earlier_doing} it";
  if (&rule == &kUnwaitedStore)
    return "{place} is {later_done} while a store by {who} may still be on its way there";
  if (&rule == &kUnsharedWait)
    return "{place} is {later_done}, but only {who} knows that a {earlier_agent} has finished "
           "{earlier_doing} it";
  if (&rule == &kEarlyCopy)
    return "a {later_agent} may start {later_doing} {place} while {who} is still "
           "{earlier_doing} it";
  if (rule.kind == Kind::kProxyFence)
    return "no proxy fence stands between the {earlier} of {place} and the {later} of it";
  return "nothing orders the {later} of {place} with the {earlier} by {who}";
}

// Whether the rule's help ends by naming a barrier, which must reach all the threads involved.
bool needs_barrier(const Rule& rule) {
  return &rule == &kDataRace || &rule == &kWarpRace || &rule == &kUnsharedWait ||
         &rule == &kEarlyCopy || &rule == &kLostWrite;
}

class Explanation {
 public:
  Explanation(const Probe& probe, const Conflict& conflict)
      : probe_(probe),
        conflict_(conflict),
        earlier_(conflict.earlier),
        later_(probe.record),
        repairs_(probe, conflict) {}

  const Rule& rule() const {
    if (conflict_.problem == Problem::kSameValue) return kSameValueStores;
    if (conflict_.problem == Problem::kStale) return kStaleRead;
    if (conflict_.problem == Problem::kLostWrite) return kLostWrite;
    if (conflict_.problem == Problem::kLostUpdate) return kLostUpdate;
    if (conflict_.problem == Problem::kInStep) return kWarpSynchronous;
    if (conflict_.problem == Problem::kNoncoherent) return kNoncoherentLoad;
    if (conflict_.problem == Problem::kConsumedFirst) return kWriteAfterNoncoherentLoad;
    if (conflict_.problem == Problem::kOnMbarrier) return kMbarrierAsData;
    if (conflict_.problem == Problem::kRestored) return kRestored;
    if (conflict_.problem == Problem::kOnlyMet) return kOnlyMet;
    if (conflict_.problem == Problem::kOnlyPublished || conflict_.problem == Problem::kOnlyUsed)
      return kFlagWorksInPractice;
    if (conflict_.problem == Problem::kUncachedFlag) return kUncachedFlag;
    if (conflict_.problem == Problem::kUnacquiredCopy) return kRelaxedWait;
    if (conflict_.problem == Problem::kUnfinished) {
      if (earlier_.role != Role::kData && later_.role != Role::kData) return kMbarrierInitRace;
      return later_.asynchronous && earlier_.role == Role::kData ? kUnfinishedLoad : kWeakFlag;
    }
    if (conflict_.problem != Problem::kUnordered) return proxy_rule();
    if (earlier_.role != Role::kData && later_.role != Role::kData) return kMbarrierInitRace;
    if (earlier_.asynchronous && probe_.knows(kExecuted, earlier_, conflict_.earlier_lanes))
      return kWeakFlag;
    if (earlier_.asynchronous) return repairs_.issuer_has_waited() ? kUnsharedWait : kUnwaitedCopy;
    if (repairs_.lacks_only_a_wait()) return kUnwaitedStore;
    if (later_.asynchronous) return kEarlyCopy;
    if (earlier_.scope && later_.scope) return kNarrowScope;
    if (same_warp()) return kWarpRace;
    return repairs_.stronger_flag().empty() ? kDataRace : kWeakFlag;
  }

  Reach reach() const {
    const Scope distance = earlier_.home().distance_to(later_.home());
    if (distance == Scope::kBlock) {
      return earlier_.warp == later_.warp ? Reach::kWarp : Reach::kBlock;
    }
    return distance == Scope::kCluster ? Reach::kCluster : Reach::kDevice;
  }

  // Ranks the occurrences of a finding, to pick the one to show. For a hazard, one within a warp is
  // best: program order shows what the author meant, while order between warps is chance. For a
  // race, the one that is hardest to mend is best.
  Weight weight(const Rule& rule) const {
    const bool is_error = rule.severity == Severity::kError;
    if (rule.kind == Kind::kAsyncHazard) {
      return {is_error, same_warp(), same_warp() && &rule == &kUnwaitedCopy};
    }
    return {is_error, &rule == &kWeakFlag, static_cast<int>(reach())};
  }

  Finding describe(const Rule& rule) const {
    const LaunchContext& launch = probe_.warp.cluster().launch();
    Finding finding{.kind = rule.kind,
                    .severity = rule.severity,
                    .message = message(rule),
                    .kernel = launch.kernel.name,
                    .sites = {site_of(launch, later_, conflict_.lanes, "this " + noun_for(later_)),
                              site_of(launch, earlier_, conflict_.earlier_lanes, earlier_label())},
                    .code = std::string(rule.code),
                    .help = help(rule)};
    // A tile program has no say in which lanes hold a value, nor in how many.
    if (stores_replicas() || (&rule == &kWarpSynchronous && launch.kernel.is_tile_program)) {
      for (Site& site : finding.sites) site.author = Author::kCompiler;
    }
    // libcu++ lets one lane sign off for its warp in the destructor that invalidates. The
    // compiler gives that the line of the user's code, so the author cannot tell.
    const bool signs_off =
        &rule == &kOnlyMet && later_.role == Role::kMbarrierInval && !launch.config.hand_written;
    if (signs_off || (&rule == &kWarpSynchronous && is_toolkit_scratch(launch.kernel, later_))) {
      for (Site& site : finding.sites) site.author = Author::kToolkit;
    }
    return finding;
  }

 private:
  bool same_warp() const { return reach() == Reach::kWarp; }

  bool stores_replicas() const {
    return conflict_.problem == Problem::kSameValue && probe_.replicates(earlier_);
  }

  const Rule& proxy_rule() const {
    if (later_.proxy == Proxy::kTensorMap) return kMissingTensormapFence;
    if (!earlier_.writes() || conflict_.problem == Problem::kUnfencedAfterUse)
      return kRefillWithoutProxyFence;
    return earlier_.asynchronous && later_.is_by_tensor_core() ? kCpAsyncToWgmma
                                                               : kMissingProxyFence;
  }

  std::string_view other_party() const {
    if (!same_warp()) return reach() == Reach::kBlock ? "another warp" : "another block";
    return conflict_.earlier_lanes == conflict_.lanes && lane_count(conflict_.lanes) == 1
               ? "the same thread"
               : "another lane of the warp";
  }

  std::string message(const Rule& rule) const {
    if (stores_replicas()) {
      return fmt::format("several threads store their replicas of one value to {}",
                         describe_address(probe_.warp, conflict_.address));
    }
    const std::string by = later_.asynchronous ? fmt::format(" by a {}", agent_of(later_)) : "";
    return fmt::format(fmt::runtime(message_for(rule)), fmt::arg("who", other_party()),
                       fmt::arg("place", describe_address(probe_.warp, conflict_.address)),
                       fmt::arg("later", noun_for(later_)), fmt::arg("earlier", noun_for(earlier_)),
                       fmt::arg("later_agent", agent_of(later_)),
                       fmt::arg("earlier_agent", agent_of(earlier_)),
                       fmt::arg("later_done", std::string(words_for(later_).done) + by),
                       fmt::arg("later_doing", words_for(later_).doing),
                       fmt::arg("earlier_doing", words_for(earlier_).doing));
  }

  std::string earlier_label() const {
    if (earlier_.asynchronous) return fmt::format("the {} was issued here", agent_of(earlier_));
    const bool by_chance = conflict_.problem == Problem::kUnordered ||
                           conflict_.problem == Problem::kStale ||
                           conflict_.problem == Problem::kLostWrite;
    return fmt::format("the {}{}", noun_for(earlier_), by_chance ? ", first in this run" : "");
  }

  std::string help(const Rule& rule) const {
    if (&rule == &kSameValueStores)
      return "this is harmless while the values agree; let one thread store, or use st.relaxed";
    if (&rule == &kWarpSynchronous) return "between them, put __syncwarp() (bar.warp.sync)";
    if (&rule == &kNoncoherentLoad || &rule == &kWriteAfterNoncoherentLoad)
      return "use a plain load: drop __ldg(), or the __restrict__ of a pointer that has an alias";
    if (&rule == &kMbarrierAsData)
      return "keep the data clear of the mbarrier; to reuse its bytes, mbarrier.inval it after its "
             "last use";
    if (&rule == &kRestored) return "this is harmless while the values agree";
    if (&rule == &kUncachedFlag)
      return "only the machine code makes it so: use st.relaxed, or in Triton tl.atomic_xchg";
    if (&rule == &kOnlyMet) return "put __syncwarp() (bar.warp.sync) before that lane's signal";
    if (&rule == &kFlagWorksInPractice) {
      return "make the flag's write a release, or put a fence before it in the same thread, after "
             "any barrier; and make its read an acquire, or put a fence after it";
    }
    if (&rule == &kRelaxedWait)
      return "drop .relaxed from the wait, and from any arrival that passes the news on";
    if (&rule == &kUnfinishedLoad) {
      return "barriers and arrivals do not wait for a load whose value is used later: execute "
             "fence.proxy.async in the reading thread, after the load and before it frees the "
             "memory";
    }
    if (&rule == &kStaleRead) return repairs_.fresh_read();
    if (&rule == &kUnwaitedStore) return repairs_.wait();
    if (&rule == &kWeakFlag) return repairs_.stronger_flag();
    if (&rule == &kNarrowScope) return repairs_.wider_scope();
    if (rule.kind == Kind::kProxyFence) return repairs_.proxy_fence();
    if (rule.kind == Kind::kAsyncHazard) return hazard_help(rule);
    if (&rule == &kMbarrierInitRace) {
      if (conflict_.problem == Problem::kUnfinished)
        return "a relaxed cluster barrier can overtake an arrival: drop its .relaxed";
      return reach() > Reach::kBlock
                 ? "after the mbarrier.init, put fence.mbarrier_init and a cluster barrier"
                 : "after the mbarrier.init, put __syncthreads() (bar.sync)";
    }
    if (&rule == &kLostUpdate)
      return "no barrier helps: update it with an atomic, such as atomicAdd()";
    if (&rule == &kLostWrite) return "between them, put ";
    if (earlier_.scope || later_.scope) {
      return "if they are meant to run side by side, make both atomic; if not, between them put ";
    }
    return reach() == Reach::kDevice
               ? "give each block its own memory, or use atomics, or between them put "
               : "between them, put ";
  }

  std::string hazard_help(const Rule& rule) const {
    if (&rule == &kUnsharedWait) {
      return fmt::format(
          "{} informs only the thread that executes it: after that wait, not before it, and ahead "
          "of this access, put ",
          repairs_.issuers_wait());
    }
    if (&rule == &kEarlyCopy && later_.is_request) {
      return "every thread must have read one answer before the next request reuses its bytes: "
             "after the read, and ahead of the try_cancel, put fence.proxy.async and then ";
    }
    if (&rule == &kEarlyCopy) {
      const std::string noun = noun_for(earlier_);
      const std::string other_order =
          same_warp()
              ? ""
              : fmt::format("if the {} is meant to come second, it must wait for the {}; if not, ",
                            noun, agent_of(later_));
      return fmt::format("{}between the {} and the issue of the {}, put ", other_order, noun,
                         agent_of(later_));
    }
    return repairs_.wait() +
           (same_warp() ? ""
                        : " (or, if this access is meant to come first, put a barrier between it "
                          "and the issue)");
  }

  const Probe& probe_;
  const Conflict& conflict_;
  const Record& earlier_;
  const Record& later_;
  Repairs repairs_;
};

}  // namespace

const WarpOrder::Flag* Probe::flag_after(const Record& write) const {
  for (const auto& [read, flag] : cluster.flags_heard) {
    const bool same_writer = flag.writer == write.home() &&
                             (write.home() != record.home() || flag.writing_warp == write.warp);
    if (same_writer && flag.serial > write.serial && read != record.place_in_code() &&
        PlaceInCode(flag.write, flag.writers_callers) != write.place_in_code())
      return &flag;
  }
  return nullptr;
}

std::string_view agent_of(const Record& record) {
  constexpr std::array<std::string_view, 10> kByAction{
      "copy",          "tcgen05.alloc", "tcgen05.dealloc", "tcgen05.relinquish_alloc_permit",
      "tcgen05.ld",    "tcgen05.st",    "tcgen05.mma",     "tcgen05.cp",
      "tcgen05.shift", "tcgen05.commit"};
  if (record.is_request) return "launch control request";
  return record.queue == GroupQueue::kMatrix ? "wgmma" : kByAction[static_cast<int>(record.tensor)];
}

void report(Findings& findings, const Probe& probe, const Conflict& conflict) {
  if (conflict.earlier.tensor != TensorAction::kNone)
    return report_tensor_conflict(findings, probe, conflict);
  const Kernel& kernel = probe.warp.kernel();
  const Explanation explanation(probe, conflict);
  const Rule& rule = explanation.rule();
  const Weight weight = explanation.weight(rule);
  auto [finding, tally] =
      findings.count(to_string(rule.kind), kernel, *probe.record.op, *conflict.earlier.op);
  if (finding.count == 1 || weight > tally.weight) {
    const std::uint64_t count = finding.count;
    finding = explanation.describe(rule);
    finding.count = count;
    tally.weight = weight;
    tally.described_cluster = findings.cluster;
    tally.open_help = needs_barrier(rule) ? finding.help : "";
  } else if (explanation.reach() <= tally.reach) {
    return;
  }
  // Every warp reads an answer, although a run may end before another one has.
  const Reach least = probe.record.is_request ? Reach::kBlock : Reach::kWarp;
  tally.reach = std::max({tally.reach, explanation.reach(), least});
  tally.barrier = barrier_for(tally.reach, kernel.hardware);
  if (!tally.open_help.empty()) finding.help = tally.open_help + std::string(tally.barrier);
}

Site site_of(const LaunchContext& launch, const Record& record, LaneMask lanes, std::string label) {
  return launch.kernel.site(launch.kernel.pc_of(*record.op),
                            launch.block_position(record.cluster, record.rank),
                            record.warp % launch.block_warps(), lanes, std::move(label));
}

}  // namespace gpusim::check

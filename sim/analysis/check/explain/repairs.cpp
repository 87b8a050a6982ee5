#include "sim/analysis/check/explain/repairs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gpusim::check {
namespace {

std::string_view scope_name(Scope scope) {
  constexpr std::array<std::string_view, 4> kNames{".cta", ".cluster", ".gpu", ".sys"};
  return kNames[static_cast<int>(scope)];
}

// What stands before .commit_group and .wait_group.
std::string_view family_of(GroupQueue queue) {
  if (queue == GroupQueue::kMatrix) return "wgmma";
  return queue == GroupQueue::kCopy ? "cp.async" : "cp.async.bulk";
}

}  // namespace

std::string_view barrier_for(Reach reach, const Hardware& hardware) {
  if (hardware.lockstep) {
    return reach == Reach::kDevice
               ? "a release and an acquire of a flag, at agent scope"
               : "a barrier (__syncthreads()), after a wait for what is still out";
  }
  constexpr std::array<std::string_view, 4> kBarriers{
      "__syncwarp() (bar.warp.sync)", "__syncthreads() (bar.sync), or an mbarrier arrival and wait",
      "a cluster barrier (cluster.sync()), or an mbarrier arrival and wait at .cluster scope",
      "a .release write and an .acquire read of a flag, at .gpu scope"};
  return kBarriers[static_cast<int>(reach)];
}

// Null if the transfer has no queue, or its cluster is out of reach.
const GroupProgress* Repairs::progress() const {
  if (!earlier_.queue || distance() == Scope::kDevice) return nullptr;
  return &*probe_.cluster.of(earlier_.warp).queue(*earlier_.queue);
}

GroupProgress::Status Repairs::status() const {
  return progress()->status(lowest_lane(conflict_.earlier_lanes), earlier_.done.epoch);
}

// Null if the access is in no wait queue, or its cluster is out of reach.
const Counters* Repairs::counters() const {
  if (earlier_.wait_queue == 0 || distance() == Scope::kDevice) return nullptr;
  return &probe_.cluster.counters(earlier_.warp);
}

bool Repairs::lacks_only_a_wait() const {
  if (counters() == nullptr) return false;
  const Clock& known = probe_.view.known[kExecuted];
  return earlier_.warp == later_.warp ||
         known.known_lanes(earlier_.warp, earlier_.issue_epoch) != 0;
}

bool Repairs::issuer_has_waited() const {
  if (counters() != nullptr) {
    // A wait that came only after the barrier is as good as none.
    return !lacks_only_a_wait() && counters()->is_over(earlier_.wait_queue, earlier_.done.epoch);
  }
  return progress() != nullptr &&
         (conflict_.earlier_lanes &
          ~progress()->waited_lanes(earlier_.done.actor, earlier_.done.epoch)) == 0;
}

std::string Repairs::issuers_wait() const {
  const Op* wait = counters() != nullptr ? nullptr : status().wait;
  return wait != nullptr ? "the wait at " + line_of(wait) : "the wait";
}

std::string Repairs::stronger_flag() const {
  const auto covers = [&](const Knowledge& knowledge, Plane plane) {
    return (conflict_.earlier_lanes & ~probe_.known_lanes(knowledge, plane, earlier_)) == 0;
  };
  // All of the advice below is in PTX's terms.
  if (probe_.warp.kernel().hardware.lockstep) return "";
  const WarpOrder::Flag& flag = probe_.order.last_flag;
  const auto& observed = probe_.view.observed;
  if (std::any_of(observed.begin(), observed.end(),
                  [&](const Knowledge& one) { return covers(one, kVisible); })) {
    return fmt::format(
        "the other thread released, but this side never acquired: make the read of the flag{} "
        ".acquire, or put a fence (__threadfence()) after it, at {} scope or wider",
        flag.read != nullptr ? " at " + line_of(flag.read) : "", scope_name(distance()));
  }
  if (covers(probe_.view.known, kExecuted)) {
    return fmt::format(
        "the mbarrier or cluster barrier between them does not {0}: the arrival needs "
        ".release{1} and the wait .acquire{1}",
        earlier_.writes() ? "publish writes"
                          : "keep a load from seeing another block's later write",
        scope_name(distance()));
  }
  // An atomic that is itself in the race signals nothing, nor do its copies in an unrolled loop.
  const auto is_itself = [&](const Record& record, const Op* op) {
    return record.scope && line_of(record.op) == line_of(op);
  };
  if (flag.write == nullptr || flag.writer != earlier_.home() || flag.serial < earlier_.serial ||
      is_itself(later_, flag.read) || is_itself(earlier_, flag.write)) {
    return "";
  }
  return fmt::format(
      "the flag written at {} and read at {} does not carry the data with it: make its write "
      ".release, or put a fence (__threadfence()) before it, and see that its read is .acquire or "
      "has a fence after it, all at {} scope or wider; a thread that signals or polls for others "
      "also needs a barrier with them",
      line_of(flag.write), line_of(flag.read), scope_name(distance()));
}

std::string Repairs::fresh_read() const {
  if (const WarpOrder::Flag* flag = later_.kind == AccessKind::kWrite || !earlier_.writes()
                                        ? nullptr
                                        : probe_.flag_after(earlier_)) {
    return fmt::format(
        "the flag written at {} and read at {} can overtake the data: put a fence "
        "(__threadfence()) between the two writes, or make the flag's write a release",
        line_of(flag->write), line_of(flag->read));
  }
  const Reach reach = distance() == Scope::kDevice    ? Reach::kDevice
                      : distance() == Scope::kCluster ? Reach::kCluster
                      : earlier_.warp == later_.warp  ? Reach::kWarp
                                                      : Reach::kBlock;
  return fmt::format("volatile and relaxed accesses do not synchronise; between them, put {}",
                     barrier_for(reach, probe_.warp.kernel().hardware));
}

std::string Repairs::wider_scope() const {
  return fmt::format("their scopes are {} and {}, but both need {} or wider{}",
                     scope_name(*later_.scope), scope_name(*earlier_.scope), scope_name(distance()),
                     distance() == Scope::kDevice ? ", as in CUDA's atomics without _block" : "");
}

std::string Repairs::wait() const {
  if (counters() != nullptr) {
    return counters()->explain(earlier_.wait_queue, earlier_.done.epoch) +
           (earlier_.warp == later_.warp ? "" : ". Other waves need a barrier after that wait");
  }
  if (earlier_.wait_queue != 0)
    return "the issuing wave must wait for it before it releases the data";
  if (earlier_.is_request) {
    return "read an answer only after the phase of its mbarrier, which must expect 16 bytes in "
           "each block that gets it; and send the next try_cancel to those bytes only once every "
           "thread has read them";
  }
  if (!earlier_.queue) {
    return "before this access, wait on the mbarrier that the copy signals, with the parity of "
           "the copy's phase; that phase must expect all of the copy's bytes";
  }
  if (progress() == nullptr) {
    return "the issuing thread must wait for its group, without .read, before it releases the data "
           "to other blocks";
  }
  const GroupProgress::Status group = status();
  const std::string_view family = family_of(*earlier_.queue);
  constexpr std::string_view kWhere =
      "in the issuing thread, before this access and any barrier that guards it; a barrier alone "
      "does not wait";
  if (group.commit == nullptr) {
    return fmt::format("it is in no group yet: execute {0}.commit_group and {0}.wait_group {1}",
                       family, kWhere);
  }
  if (group.wait == nullptr) {
    return fmt::format("nothing has waited for the group committed at {}: execute {}.wait_group {}",
                       line_of(group.commit), family, kWhere);
  }
  if (group.allowed_pending <= group.newer_groups) {
    return fmt::format(
        "`wait_group.read` at {} frees only the source: drop .read to wait for the destination",
        line_of(group.wait));
  }
  return fmt::format(
      "`wait_group {}` at {} leaves the group committed at {} pending; {} is the largest safe "
      "count, unless this access belongs after a later wait",
      group.allowed_pending, line_of(group.wait), line_of(group.commit), group.newer_groups);
}

std::string Repairs::proxy_fence() const {
  if (later_.proxy == Proxy::kTensorMap) {
    return "after changing a map, execute fence.proxy.tensormap::generic.release; then, in the "
           "block that uses it, fence.proxy.tensormap::generic.acquire on its address";
  }
  const std::string_view access = earlier_.writes() ? "write" : "read";
  return fmt::format(
      "barriers do not order the async proxy: execute fence.proxy.async{} after the {}, either in "
      "every thread that {}s, before the barrier, or in the issuing thread, after the barrier",
      in_window(conflict_.address, kSharedWindow) ? ".shared::cta" : ".global",
      earlier_.asynchronous ? "wait for the copy" : access,
      earlier_.asynchronous ? "wait" : access);
}

}  // namespace gpusim::check

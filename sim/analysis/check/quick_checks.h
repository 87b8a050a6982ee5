// The quick pass's listener. It leaves most accesses to claims and stamps, and throws a Setback at
// whatever those cannot show to be harmless.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/analysis/check/all_checks.h"
#include "sim/analysis/check/checked_launch.h"
#include "sim/analysis/check/quick/global_watch.h"
#include "sim/analysis/check/quick/shared_watch.h"
#include "sim/analysis/check/quick/summary.h"

namespace gpusim::check {

class QuickChecks final : public AllChecks {
 public:
  /// `findings` and `profiler` are its own.
  QuickChecks(const CheckedLaunch& checked, const Plan& plan, Claims& claims, Findings& findings,
              Profiler& profiler)
      : AllChecks(findings, checked.ledger, nullptr),
        checked_(checked),
        plan_(plan),
        claims_(claims),
        profiler_(profiler) {}

  const StrongAccesses& strong_accesses() const { return strong_; }

  /// Strong accesses that the clocks have not heard of, in one memory.
  struct Unheard {
    bool may_order = false;  ///< There were some, so a finding may be false.
    bool may_flag = false;   ///< One has read, which may make data of a later strong load.
  };
  Unheard unheard_shared;
  Unheard unheard_global;
  bool has_judged_relaxed_load = false;

  void launch_started(const LaunchContext& launch) override;
  void thread_finished() override { global_->hand_in(); }
  void cluster_started(const Cluster& cluster) override;
  void cluster_finished(const Cluster& cluster) override;
  void before_access(const Warp& warp, const Op& op, const Request& request,
                     const Access& access) override;
  void after_access(const Warp& warp, const Op& op, const Request& request,
                    const Access& access) override;
  void issued(const InFlight& flight) override;
  void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                     const Mbarrier& barrier) override;
  void triggered_dependents(const Warp& warp, LaneMask lanes) override;
  void arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) override;
  void barrier_completed(const Block& block, unsigned barrier) override;
  void lanes_synchronized(const Warp& warp, const Op& op, LaneMask lanes) override;

 private:
  /// Only a cluster of one block has a use for its time and its stamps.
  struct Resident {
    const Cluster* cluster = nullptr;
    SharedWatch shared;
    GlobalStamps global;
    BlockTime time;
    std::array<unsigned, Block::kAllBarriers> waiters{};  // At each barrier of the whole block.
    Pc latest_barrier = 0;
  };

  Resident& resident(const Cluster& cluster) {
    if (latest_->cluster != &cluster) latest_ = residents_.at(&cluster).get();
    return *latest_;
  }
  bool has_histories(const Request& request, const Access& access);
  void check_claim(const Warp& warp, const Op& op, const Request& request,
                   const Allocation& allocation) const;
  void prepare_write(const Warp& warp, const Op& op, const Request& request, const Access& access);
  void check_access(const Warp& warp, const Op& op, const Request& request, const Access& access);
  void check_shared(const Warp& warp, const Op& op, const Request& request, const Access& access);
  void claim(const Warp& warp, const Op& op, const Request& request, const Access& access);
  void check_strong(const Warp& warp, const Op& op, const Request& request, const Access& access);
  bool awaits_a_flag(const Op& besides);
  void start_phase(Resident& resident, Pc barrier);

  const CheckedLaunch& checked_;
  const Plan& plan_;
  Claims& claims_;
  Profiler& profiler_;
  const LaunchContext* launch_ = nullptr;
  std::optional<GlobalWatch> global_;
  SharedWatch::Habits habits_;
  std::unordered_map<const Cluster*, std::unique_ptr<Resident>> residents_;
  Resident* latest_ = nullptr;
  StrongAccesses strong_;
  std::optional<std::vector<const Op*>> awaited_;
};

}  // namespace gpusim::check

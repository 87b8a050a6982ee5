// Follows suspect values through one launch, until they decide a result.
//
// A value is suspect if nothing wrote it, if it came from an absent lane, or if it was loaded in a
// race. Registers and memory carry marks for the suspect bits. Loads and stores move the marks
// along their routes, Rehearsal takes them through arithmetic, and Detours through branches. Uses
// hears of a value that reaches an address, global memory, or a branch with an effect.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/analysis/check/values/numbers.h"
#include "sim/analysis/check/values/retries.h"
#include "sim/analysis/check/values/suspect_allocations.h"
#include "sim/analysis/check/values/uses.h"
#include "sim/core/machine/meeting.h"
#include "sim/core/machine/observer.h"
#include "sim/core/machine/tensor_operation.h"

namespace gpusim::check {

/// Thrown by a flow that leaves global memory to others, if a suspect value is stored there.
struct SuspectStored {};

/// Its events are those of Observer.
class ValueFlow {
 public:
  /// With no `allocations`, what is loaded from global memory counts as sound.
  ValueFlow(const LaunchContext& launch, Findings& findings, SuspectAllocations* allocations,
            OpenRaces& races);

  void cluster_started(const Cluster& cluster);
  void cluster_finished(const Cluster& cluster);

  void executing(const Warp& warp, const Op& op, LaneMask lanes) {
    WarpState& state = state_of(warp);
    lookup_.op = nullptr;
    if (!state.is_clean()) follow({state, warp, op}, lanes);
  }
  void exchanging(const Warp& warp, const Meeting& meeting);
  void read_absent_lanes(const Warp& warp, const Op& op, LaneMask lanes);

  // In value_flow_memory.cpp.

  void accessed(const Warp& warp, const Op& op, const Request& request, const Access& access,
                std::span<const Suspicion> suspicions);
  /// If not, accessed() does nothing for a load from shared memory that has no suspicions.
  bool has_suspect_shared(const Warp& warp, const Access& access) {
    return !resident(warp).shared[shared_rank(access.base.address)].is_sound();
  }
  /// Comes before an atomic.
  void updating(const Warp& warp, const Op& op, const Request& request, const Access& access);
  void issued(const InFlight& flight, std::span<const Suspicion> suspicions);
  /// The operation hands its data to the host, to be printed.
  void printing(const Warp& warp, const Op& op, LaneMask lanes);

  // In value_flow_tensor.cpp.
  void used_tensor_memory(const Warp& warp, const Op& op, const TensorOperation& operation,
                          std::span<const Suspicion> suspicions);

  // In value_flow_lookups.cpp.

  /// Comes after every access, even one of memory that is only ever read.
  void located(const Warp& warp, const Op& op, const Request& request, const Access& access) {
    if (is_lookup(op)) check_lookup(warp, request, access);
  }
  bool is_lookup(const Op& op) const { return lookup_.op == &op; }

  // In value_flow_shared_stores.cpp.

  void barrier_completed(const Block& block);

  // In value_flow_stale.cpp.

  /// The lanes execute an acquiring fence.
  void acquired(const Warp& warp, LaneMask lanes);

  // In value_flow_calls.cpp.

  void handed_over(const Warp& warp, const Op& op, unsigned lane, const Handover& handover);

 private:
  /// Lanes that have taken a suspect branch, and not yet come to its join.
  struct Excursion {
    const Detour* detour;
    Doubt doubt;
    /// The lane, address and size of each store to local memory on the way.
    std::set<std::tuple<unsigned, std::uint64_t, std::uint32_t>> stores;
  };

  struct WarpState {
    explicit WarpState(const Warp& warp) : registers(warp) {}

    SuspectRegisters registers;
    std::vector<Excursion> excursions;
    Doubt operands;         ///< Of the atomic that is about to run, but for a guess.
    Doubt guess;            ///< Of the latest compare-and-swap, until its result is tested.
    bool guessing = false;  ///< That compare-and-swap is about to run.
    std::vector<SuspectBytes> local;                           ///< By lane.
    std::vector<std::vector<SuspectRegisters::Saved>> frames;  ///< By lane, for recursive calls.

    std::uint32_t local_size = 0;

    bool is_clean() const { return registers.empty() && excursions.empty() && !operands; }
  };

  /// A load, or a store to a local array, that is about to run, with a suspect address that can
  /// stray only so far.
  struct Lookup {
    const Op* op = nullptr;
    Doubt doubt;
    std::array<std::uint32_t, kMaxLanes> below{};
    std::array<std::uint32_t, kMaxLanes> above{};
  };

  /// A store to a byte of shared memory, which a suspect value may or may not have let happen.
  struct UnsureStore {
    const Warp* warp;
    unsigned lane;
    Causes causes;
  };

  struct Resident {
    std::vector<SuspectBytes> shared;  ///< By rank.
    std::vector<SuspectBytes> tensor;  ///< By rank, if the kernel allocates any.
    std::vector<WarpState> warps;
    std::map<std::uint64_t, UnsureStore> unsure_stores;  ///< By address, until the next barrier.
  };

  /// One warp at one operation.
  struct Step {
    WarpState& state;
    const Warp& warp;
    const Op& op;
    const Traits& traits = warp.kernel().traits_of(op);
    std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  };

  Resident& resident(const Warp& warp) {
    if (&warp.cluster() != latest_cluster_) {
      latest_cluster_ = &warp.cluster();
      latest_ = &clusters_.at(latest_cluster_);
    }
    return *latest_;
  }
  WarpState& state_of(const Warp& warp) { return resident(warp).warps[warp.index_in_cluster()]; }
  Rehearsal& rehearsal();
  Causes join(Causes a, Causes b) { return uses_.sets().join(a, b); }
  Doubt join(Doubt a, Doubt b) { return {a.lanes | b.lanes, join(a.causes, b.causes)}; }
  Doubt for_steering(Doubt doubt) { return {doubt.lanes, uses_.for_steering(doubt.causes)}; }

  // Registers.

  /// Empty if the register is clean. In `lanes`, every mark has causes, and all of them are open.
  std::span<const Mark> read(const Step& step, const RegisterUse& use, LaneMask lanes);
  Doubt doubt_in(const Step& step, const RegisterUse& use, LaneMask lanes);
  /// Of the operands that are addresses, or else of those that are not.
  Doubt doubt_in_inputs(const Step& step, LaneMask lanes, bool addresses);
  Doubt doubt_in_guard(const Step& step);
  /// Those of `lanes` whose address is in `space`, which is kLocal or kShared.
  static LaneMask reaching(const Step& step, Space space, LaneMask lanes);
  /// Adds the suspect bits and facts of an input in `lanes`. Returns its marks, as read() does.
  std::span<const Mark> gather(const Step& step, const RegisterUse& use, LaneMask lanes,
                               Rehearsal::Operand& operand);
  void clear_results(const Step& step, LaneMask lanes);
  /// Makes the register wholly suspect in the doubt's lanes.
  void taint(const Step& step, const RegisterUse& use, Doubt doubt);
  void taint_results(const Step& step, Doubt doubt);
  bool is_read_after(const Op& op, RegisterNumber number);
  void check_dead_end(const Step& step, const RegisterUse& use, Doubt doubt);

  void follow(const Step& step, LaneMask lanes);
  void follow_effect(const Step& step, LaneMask lanes, Doubt guard);
  void compare(const Step& step, LaneMask lanes);
  /// The lanes of `parties` run their operations together. The handler gets `handler_lanes`.
  void compute(const Warp& warp, std::span<const Party> parties, LaneMask handler_lanes,
               const Rehearsal::Tiles& tiles = {}, Causes in_tiles = kNoCauses);

  // In value_flow_branches.cpp.

  void branch(const Step& step, LaneMask taken, Doubt guard);
  void rejoin(const Step& step);
  void taint_skipped_stores(const Step& step, const Excursion& excursion, LaneMask lanes);
  /// Makes what `lanes` have stored on the way suspect.
  void end_excursion(const Step& step, Excursion& excursion, LaneMask lanes);
  void note_guess(const Step& step, LaneMask lanes);

  // In value_flow_lookups.cpp.

  /// Whether a suspect address may be harmless. If so, check_lookup() has the last word.
  bool start_lookup(const Step& step, Doubt address);
  void check_lookup(const Warp& warp, const Request& request, const Access& access);
  /// Comes once the store has marked its own bytes.
  void scatter_doubt(const Step& step, unsigned lane, std::uint64_t address, std::uint32_t bytes);

  // In value_flow_shared_stores.cpp.

  /// Whether a store to shared memory that a suspect value decides only makes its bytes suspect.
  bool follows_unsure_stores() const;
  /// False unless the store goes to shared memory in all the lanes of its suspect guard.
  bool mark_guarded_store(const Step& step, Doubt guard);
  void mark_unsure(const Step& step, std::span<const Rehearsal::Target> targets, Causes causes);
  void keep_unsure(const Warp& warp, const Request& request, const Access& access);

  // In value_flow_stale.cpp. These return what is left of a doubt once stale values have been
  // allowed what flags are for.

  Doubt weigh_comparison(const Step& step, Doubt doubt);
  /// `running` are the lanes in which the guard holds.
  Doubt weigh_guard(const Step& step, LaneMask running, Doubt guard);
  Doubt weigh_branch(const Step& step, const Detour& detour, LaneMask taken, Doubt doubt);
  Causes causes_in_lane(const Step& step, Doubt guard, unsigned lane);
  /// Takes the stale reads among `causes` off the lane's registers of which `which(number)` is
  /// true.
  template <class Which>
  void accept(const Step& step, unsigned lane, Causes causes, Which which);

  // Memory.

  std::span<SuspectBytes> local_of(const Warp& warp);
  Causes stored(const Step& step, Doubt doubt);
  SuspectBytes& global_region(const Allocation& allocation);
  bool any_in_lanes(const Warp& warp, const Request& request, const Access& access);
  SuspectBytes& region_at(const Warp& warp, unsigned lane, std::uint64_t address);
  SuspectBytes& region_of(const Warp& warp, const Access& access, unsigned lane);
  const Routes& routes_of(const Step& step);
  /// The suspect bytes of a range, with causes that are open.
  std::vector<SuspectBytes::Stretch> read_memory(const Warp& warp, const Op& op, unsigned lane,
                                                 std::uint64_t address, std::uint64_t bytes);
  void write_memory(const Step& step, unsigned lane, SuspectBytes::Stretch stretch);
  void load(const Step& step, const Request& request, const Access& access,
            std::span<const Suspicion> suspicions);
  /// `address_of(lane)` is where the lane's bytes go. They must have been cleared.
  template <class AddressOf>
  void store(const Step& step, LaneMask lanes, const Request& request, AddressOf address_of);
  /// For a bitwise atomic with a sound operand, which finds `stretches` suspect.
  void update_bits(const Step& step, unsigned lane, std::uint64_t address, std::uint32_t bytes,
                   std::span<const SuspectBytes::Stretch> stretches);
  void mark_contested(const Warp& warp, std::span<const Suspicion> suspicions);
  void copy(const Step& step, const Transfer& transfer, const Piece& piece);
  void multiply(const Step& step, const InFlight& flight, std::span<const Suspicion> suspicions);

  // Tensor memory.
  /// As read_memory(), with the bytes that races put in doubt.
  std::vector<SuspectBytes::Stretch> read_operand(const Step& step, unsigned lane,
                                                  std::uint64_t address, std::uint32_t bytes,
                                                  std::span<const Suspicion> suspicions);
  void load_cells(const Step& step, const TensorOperation& operation,
                  std::span<const Suspicion> suspicions);
  void store_cells(const Step& step, const TensorOperation& operation);
  void overwrite_cells(const Step& step, const TensorOperation& operation);
  void compute_cells(const Step& step, const TensorOperation& operation,
                     std::span<const Suspicion> suspicions);

  // Calls.

  void start_function(const Warp& warp, Pc entry, LaneMask lanes);
  /// Of the whole words in one lane's value; none for those that are sound.
  std::vector<std::optional<Facts>> facts_in(const Step& step, unsigned lane,
                                             const Handover::Value& value);
  void set_facts(const Step& step, unsigned lane, const Handover::Value& value,
                 std::span<const std::optional<Facts>> facts);

  const LaunchContext& launch_;
  const Kernel& kernel_;
  SuspectAllocations* allocations_;
  Sources own_sources_;  // With no allocations.
  Uses uses_;
  Detours detours_;
  Retries retries_{kernel_};
  bool guesses_;  // This is a replay, and the kernel has a compare-and-swap.
  std::optional<Rehearsal> rehearsal_;
  std::optional<Numbers> numbers_;  // Comes with `rehearsal_`.
  Lookup lookup_;
  std::unordered_map<const Cluster*, Resident> clusters_;
  const Cluster* latest_cluster_ = nullptr;
  Resident* latest_ = nullptr;
  const Allocation* latest_allocation_ = nullptr;
  SuspectBytes* latest_region_ = nullptr;
  SuspectBytes never_suspect_;  // Stands for global memory in a replay, where a store is a use.
  std::unordered_map<const Op*, Routes> routes_;
  std::map<std::pair<const Op*, RegisterNumber>, bool> read_after_;
};

}  // namespace gpusim::check

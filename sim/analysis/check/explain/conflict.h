// Two accesses to the same bytes that are not ordered as they should be, and how to tell a user.
#pragma once

#include "sim/analysis/check/access/record.h"
#include "sim/analysis/check/findings/findings.h"

namespace gpusim::check {

/// The access that is being checked, for the lanes that share one view.
struct Probe {
  const Warp& warp;
  const ClusterOrder& cluster;
  const WarpOrder& order;
  const View& view;
  const Record& record;
  std::span<const WarpOrder::Met> meetings = order.meetings();

  /// Lanes that `earlier` lacks may be left out.
  LaneMask known_lanes(const Knowledge& knowledge, Plane plane, const Record& earlier) const {
    const Clock& clock = knowledge[plane];
    return earlier.cluster == record.cluster
               ? clock.known_lanes(earlier.done.actor, earlier.done.epoch)
               : clock.known_lanes(earlier.cluster, earlier.done.actor, earlier.done.epoch,
                                   earlier.lanes);
  }

  /// Whether this store and `other` hold a tile compiler's replicas of one element. Its layouts
  /// give each element a word of its own, so threads that one store sends to one word of shared
  /// memory hold the same element. They may have rounded it differently, and any of them is right.
  bool replicates(const Record& other) const {
    const Kernel& kernel = warp.kernel();
    return kernel.is_tile_program && other.op == record.op && other.home() == record.home() &&
           record.is_plain_store() && in_window(record.base, kSharedWindow) &&
           shared_offset(record.base) >= kernel.dynamic_shared_start;
  }

  /// Whether `store` has dropped a read from the history that the probe may not be ordered after.
  bool may_have_missed_read(const Record& store) const {
    return store.replaced_read > (store.home() == record.home() ? cluster.met_at[record.rank] : 0);
  }

  bool knows(Plane plane, const Record& earlier, LaneMask lanes) const {
    return (lanes & ~known_lanes(view.known, plane, earlier)) == 0;
  }

  /// A flag that was written after `write`, by its block, and that the probe's cluster has read
  /// since. It shows that the flag was meant to publish the write. Null if there is none.
  const WarpOrder::Flag* flag_after(const Record& write) const;
};

struct Conflict {
  enum class Problem : std::uint8_t {
    kUnordered,
    kSameValue,         ///< Unordered, but the bytes do not change.
    kUnfenced,          ///< Ordered, but the proxies differ.
    kUnfencedAfterUse,  ///< As kUnfenced, for a write that has been read since.
    kStale,             ///< Unordered, but both are strong.
    kLostWrite,         ///< Unordered strong writes, of which one resets the word.
    kLostUpdate,        ///< Lanes load one word, and each stores its own update of it.
    kInStep,            ///< Unordered, but right while the lanes of their warp run in step.
    kNoncoherent,       ///< Ordered, but the read is non-coherent and need not heed the order.
    kConsumedFirst,     ///< As kNoncoherent, but the load's value is used before the order arises.
    kOnMbarrier,        ///< Ordered, but one takes for data what the other takes for an mbarrier.
    kUnfinished,        ///< Ordered, but the earlier access may still be under way.
    // In the rest the machine code gives an order that the manual does not.
    kOnlyMet,        ///< The earlier lanes have only met the one that released.
    kOnlyPublished,  ///< A fence follows the write, but no release and acquire carry it.
    kOnlyUsed,      ///< The load was used, and then relaxed flags followed, or no tcgen05.wait::ld.
    kRestored,      ///< A load races with a store that leaves its bytes as they were.
    kUncachedFlag,  ///< A poll races with a plain store that is a strong one in machine code.
    kUnacquiredCopy,  ///< The copy is known to be over, but through relaxed operations.
  };

  Problem problem;
  const Record& earlier;
  LaneMask earlier_lanes;
  LaneMask lanes;
  std::uint64_t address;

  /// Whether a load that takes part may get a value that it was not meant to.
  bool puts_load_in_doubt() const {
    return problem == Problem::kUnordered || problem == Problem::kStale ||
           problem == Problem::kInStep || problem == Problem::kNoncoherent ||
           problem == Problem::kOnMbarrier || problem == Problem::kLostUpdate;
  }
};

/// Whether the access is to the shared memory that the driver lends to cooperative groups.
inline bool is_toolkit_scratch(const Kernel& kernel, const Record& record) {
  return in_window(record.base, kSharedWindow) &&
         shared_offset(record.base) < kernel.hardware.shared_start;
}

void report(Findings& findings, const Probe& probe, const Conflict& conflict);

/// What makes an asynchronous access: "copy", "wgmma", "tcgen05.mma".
std::string_view agent_of(const Record& record);

/// Where a recorded access came from.
Site site_of(const LaunchContext& launch, const Record& record, LaneMask lanes, std::string label);

}  // namespace gpusim::check

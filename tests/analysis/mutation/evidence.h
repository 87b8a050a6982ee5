// What the synchronisation of an unmutated run had to order. It comes from the log alone, and
// shares nothing with the checks whose verdicts it is to explain.
#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "tests/analysis/mutation/product_chain.h"
#include "tests/analysis/mutation/spoiling.h"
#include "tests/analysis/mutation/timeline.h"

namespace gpusim::test {

struct Party {
  enum Role {
    kPlain,
    kStrong,
    kMbarrier,
    kCpAsync,
    kAsyncProxy,
    kAsyncReduction,
    kTensorCore,
    kExit
  };

  Role role = kPlain;
  int line = 0;
  bool writes = false;

  auto operator<=>(const Party&) const = default;
};

/// A wait_group that has waited for an operation.
struct Cover {
  int line = 0;
  bool with_slack = false;  ///< It would have with a count one higher.

  auto operator<=>(const Cover&) const = default;
};

/// Two accesses to one byte, of which one writes; or an access and the exit of the block whose
/// shared memory it needs. Sets hold lines of the module.
struct Dependence {
  enum Reach { kThread, kWarp, kBlock, kGrid };

  Party earlier;
  Party later;
  Reach reach = kThread;
  bool warp_wide_read = false;  ///< By the later one's own warp.
  std::set<int> between;        ///< Synchronisation that either warp executed between the two.
  /// Where each warp was when they met at a barrier, once the earlier access was over.
  std::set<std::pair<int, int>> meetings;
  bool through_mbarrier = false;  ///< The later one waited for a phase that the earlier signalled.
  std::set<int> receipts;  ///< Where the later one's warp waited for the earlier copy's own signal.
  bool in_shared = false;  ///< The earlier one writes shared memory.
  std::set<Cover> covers;  ///< Of the earlier one, in time for the later.

  auto operator<=>(const Dependence&) const = default;
};

/// Of a line that synchronises and was executed.
struct LineFacts {
  std::string instruction;
  bool found_work_pending = false;  ///< A wait_group was the first to wait for something.
  bool saw_a_phase_complete = false;
};

struct Rivals {
  Threads all;
  /// Without those that then execute a release in one instruction with the writer, before it
  /// writes.
  Threads apart;
};

struct Evidence {
  std::map<int, LineFacts> lines;
  std::set<Dependence> dependences;
  /// By the lines of an `ld` and of a write, the threads that load what another thread writes.
  std::map<std::pair<int, int>, Rivals> rival_readers;
  ProductOrder products;

  /// Adds one launch of the module.
  void add(const Timeline& timeline);
};

}  // namespace gpusim::test

// A straight-line kernel in two forms: PTX for the simulator, and events for the naive checker.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ref/ordering_event.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test::ordering {

using namespace ref::ordering;
using ref::ordering::Place;  // The machine has one too.

constexpr int kFirstStepLine = 2;
constexpr int kWarpsPerBlock = 4;
constexpr std::uint32_t kAllLanes = ~0U;

// Global memory and each block's shared memory are laid out alike: data, flags, mbarriers.
constexpr int kFlagsStart = 1280;
constexpr int kMbarriersStart = 2048;

// The tensor map %map sees global memory as rows, and moves a box of half rows.
constexpr int kRowPitch = 32;
constexpr int kBoxWidth = 16;
constexpr int kBoxRows = 4;

/// The spelling of the stores that make a value a result. They go to %sink, and are no events.
constexpr const char* kSinkStore = "st.global.wt";

/// Some lanes of one warp.
struct Team {
  static constexpr int kEverywhere = -1;  ///< As the block: these lanes of every warp in the grid.

  int block = 0;
  int warp = 0;
  std::uint32_t lanes = 1;

  Team leader() const { return {block, warp, lanes & -lanes}; }
  Team whole_warp() const { return {block, warp, kAllLanes}; }
  /// Holds in its threads.
  std::string predicate() const;
  bool operator==(const Team&) const = default;
};

/// One line of PTX.
struct Step {
  std::string text;
  Execution events;
  bool needs_previous = false;  ///< It uses what the step before has loaded.
  std::string before_exit;      ///< What it adds to the program's last line.
};

/// The PTX can use %lane, %cluster, %block, the teams' predicates, and the addresses %global,
/// %own (this block's shared memory) and %rank0, %rank1... (that of each block in the cluster).
struct Program {
  int blocks = 1;
  int cluster_size = 1;
  /// The other threads have no events. They only join barriers that the cast joins too.
  std::vector<Team> cast;
  /// In every warp, lanes that stand for the others where all take part, as in a `wgmma`.
  std::uint32_t extras = 0;
  std::vector<Team> guards;          ///< Whose predicates the steps use.
  std::vector<int> mbarrier_counts;  ///< The same in every block.
  std::vector<Step> steps;

  /// The threads of the cast that are in `team`.
  std::vector<Thread> threads_of(const Team& team) const;
};

/// Line 1 sets up, and the steps follow.
Snippet to_snippet(const Program& program);

/// The program's events, with their lines. The `log` of a run says how often each poll was
/// repeated, and in which order the accesses met memory.
Execution to_execution(const Program& program, const std::string& log);

}  // namespace gpusim::test::ordering

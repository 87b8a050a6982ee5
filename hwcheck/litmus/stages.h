// Litmus tests in which whole warps hand over a tile of memory, as the stages of a pipeline do.
//
// They cover what single words cannot: copies, wgmma, and loads that queue up behind each other.
// A cluster of two blocks plays many rounds. In each, the tile starts as zeros and is overwritten
// with ones, and a warp that reads the wrong one of the two counts a weak run.
#pragma once

#include <string>
#include <vector>

namespace gpusim::hwcheck::litmus {

enum class Tile { kOwn, kPeer, kGlobal };  ///< As block 0 sees it.

/// The parts are PTX. stage_kernel.cpp lists the registers that they can use.
struct Stage {
  std::string shape;
  std::string variant;
  Tile tile = Tile::kOwn;
  std::string group;             ///< For the four warps of block 0's first warpgroup.
  std::string partner;           ///< For one more warp.
  bool partner_is_peer = false;  ///< That warp is in block 1.
  bool copies_to_tile = false;   ///< A bulk copy signals `full`, so a further warp must expect it.
  unsigned conflicts = 32;       ///< How many lanes of the other warps' loads meet in one bank.
  /// The weak outcome is known, although the checker finds no error. docs/litmus.md says why.
  bool is_excused = false;
};

inline constexpr unsigned kStageBytes = 8192;
inline constexpr unsigned kStageThreads = 384;
/// Each cluster's share of the buffer `tiles`: a tile, and then flags.
inline constexpr unsigned kStageStride = kStageBytes + 512;

std::vector<Stage> all_stages();

/// Its parameters are the buffers `tiles`, `ones` and `tally`, the number of rounds, and a seed.
/// `tally` gets two words: the runs, and the weak ones.
std::string kernel_text(const Stage& stage);

}  // namespace gpusim::hwcheck::litmus

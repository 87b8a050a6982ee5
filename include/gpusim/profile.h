// What each line of a kernel asked of memory: `gpusim run --profile`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpusim/finding.h"

namespace gpusim {

/// Lanes that are served together, and want different words of the same banks.
struct BankCollision {
  unsigned first_bank = 0;
  unsigned last_bank = 0;
  std::uint64_t lanes = 0;  ///< Bit i stands for lane i.
};

/// One execution of one instruction that had a bank conflict.
struct ConflictingAccess {
  Site site;
  unsigned wavefronts = 0;
  unsigned ideal_wavefronts = 0;
  std::vector<BankCollision> collisions;  ///< By their lowest lane.
  unsigned bytes = 0;                     ///< For each lane.
  unsigned banks = 0;
  std::vector<std::uint64_t> groups;     ///< The sets of lanes that are served together.
  std::vector<std::uint32_t> addresses;  ///< By lane, within the block's shared memory.
};

/// Totals over all launches.
struct LineProfile {
  std::string file;  ///< The source file; the module, if that has no line information.
  int line = 0;
  std::uint64_t wavefronts = 0;        ///< Passes through shared memory.
  std::uint64_t ideal_wavefronts = 0;  ///< What they would be with no bank conflict.
  std::uint64_t sectors = 0;           ///< The 32-byte pieces of global memory that were touched.
  std::uint64_t needed_sectors = 0;    ///< How many would hold the bytes that were asked for.
  std::optional<ConflictingAccess> worst_access;  ///< The first with the most excess wavefronts.
};

/// The lines that access memory, those with the most excess wavefronts and sectors first.
using Profile = std::vector<LineProfile>;

}  // namespace gpusim

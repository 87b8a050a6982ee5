// Which lanes wait for which bank, as a grid that the terminal and the HTML page both draw.
#pragma once

#include <string>
#include <vector>

#include "gpusim/layout/banks.h"
#include "gpusim/profile.h"
#include "sim/core/base/lanes.h"

namespace gpusim {

/// One group of lanes that are served together.
struct BankPicture {
  /// The lanes that want one address, and so get it in one pass.
  struct Cell {
    std::uint32_t address = 0;
    LaneMask lanes = 0;

    /// The lowest lane, and a "+" if there are more.
    std::string label() const;
  };

  LaneMask lanes = 0;
  unsigned banks_per_column = 1;           ///< As many as one lane takes.
  std::vector<std::vector<Cell>> columns;  ///< Each has a cell for each pass that it needs.

  /// The banks of a column: "5", or "4-7".
  std::string heading(unsigned column) const;
  std::size_t passes() const;
  std::vector<BankCollision> collisions() const;
};

/// A picture for each group with an active lane. The addresses must be aligned.
std::vector<BankPicture> draw_banks(const BankRule& rule, const LaneAccess& access);
std::vector<BankPicture> draw_banks(const ConflictingAccess& conflict);

/// The grid, with banks across and passes down. A tall one is cut short.
std::string to_text(const BankPicture& picture);

}  // namespace gpusim

// A layout as a table, filled in from the rules in gpusim/layout. Pictures and JSON are made of it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpusim/layout/amd.h"

namespace gpusim::layout {

struct Axis {
  std::string name;
  unsigned size = 0;
};

/// Which element of one matrix is where. A holder is a lane, or a line of shared memory.
struct View {
  enum class Kind : std::uint8_t {
    kFragment,      ///< Lanes hold a matrix.
    kAddressed,     ///< Likewise, but a row is what lies at one lane's address.
    kMemory,        ///< Shared memory holds a matrix, whose columns are contiguous.
    kTensorMemory,  ///< The lanes of tensor memory hold a matrix, or several copies of it.
  };

  Kind kind = Kind::kFragment;
  std::string name;
  std::string about;
  Axis rows;
  Axis columns;
  unsigned bits = 0;  ///< Of an element, where it is held.
  unsigned blocks = 1;
  unsigned per_holder = 0;
  unsigned run = 1;  ///< How many neighbours a picture shows as one.
  /// Holder by holder. Nothing stands for a gap, or for fill.
  std::vector<std::optional<BlockIndex>> cells;

  unsigned holders() const { return cells.size() / per_holder; }
  /// The four warps of wgmma. A wave of 64 lanes is one.
  bool spans_warps() const { return kind == Kind::kFragment && holders() > 64; }

  void fill_lanes(unsigned lanes, unsigned per_lane,
                  const std::function<BlockIndex(unsigned lane, unsigned index)>& element);
  /// Makes this a view of memory, in which nothing is placed yet. `bits` must be set.
  void start_memory(unsigned line_bytes, unsigned run_bytes);
  void place(std::uint32_t address, MatrixIndex element);
};

struct Evidence {
  std::string level;  ///< "hardware", "cross-checked" or "manual".
  std::string details;
};

/// Of what traces/layouts holds.
Evidence recorded_on_hopper(const std::string& scope = "");

struct Layout {
  std::string name;  ///< With every default spelled out.
  std::string about;
  Evidence evidence;
  std::vector<View> views;
};

/// A view of an instruction that deals out what lies at the addresses of `addresses` lanes.
View addressed_view(unsigned lanes, unsigned addresses, unsigned per_lane, unsigned bits,
                    const std::function<LaneSource(unsigned lane, unsigned index)>& source);

/// With the name and the axes of an operand, but no cells yet.
View operand_view(MmaShape shape, MmaOperand operand, unsigned bits);

}  // namespace gpusim::layout

// What a kernel seems to take each of its parameters for.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "gpusim/dtype.h"
#include "sim/isa/ptx/program.h"

namespace gpusim::init_trace {

/// An expect_tx of a constant, and the tensor loads that follow it. Each warp that issues a load
/// brings a box.
struct Stage {
  std::uint64_t bytes = 0;
  std::uint64_t leading_boxes = 0;  ///< Through the first load's map.
  std::uint64_t other_boxes = 0;
};

/// Of a scalar parameter, or of a field of a struct.
struct Use {
  enum class Role : std::uint8_t { kNumber, kPointer, kTensorMap };

  Role role = Role::kNumber;
  int line = 0;        ///< Of the first instruction that shows the role.
  unsigned bytes = 0;  ///< Of a number.
  /// Of the number, or of the elements behind the pointer or the map, if some instruction tells.
  std::optional<DType> dtype;

  bool read = false;
  bool written = false;
  bool atomic = false;
  unsigned access_bytes = 0;  ///< The narrowest that goes through the pointer; 0 for copies.

  unsigned rank = 0;  ///< Of a tensor map; 0 if no copy tells.
  bool im2col = false;
  std::string_view wide;  ///< An im2col map's value of that key, if it needs one.
  bool moves_four_rows = false;
  std::optional<Stage> stage;  ///< The first that loads through the map.
  bool leads_stage = false;
};

struct Usage {
  std::vector<std::map<std::uint64_t, Use>> parameters;  ///< For each, by offset.
  std::optional<DType> multiplicand;                     ///< Of its first tensor-core instruction.
  bool dynamic_shared = false;
  bool clusters = false;
};

Usage usage_of(const ptx::Program& program);

}  // namespace gpusim::init_trace

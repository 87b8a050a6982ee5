// Reading the arguments of `gpusim banks`, with errors that name the argument.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpusim/error.h"
#include "gpusim/layout/named_values.h"
#include "sim/formats/snippet/expression.h"

namespace gpusim::banks {

/// No address is this high: it is beyond the shared memory of every GPU.
inline constexpr std::int64_t kMaxSharedBytes = 1 << 20;

template <class Read>
auto reading(const std::string& argument, Read read) {
  try {
    return read();
  } catch (const LayoutError& error) {
    throw InputError(argument + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(argument + ": " + error.what());
  }
}

/// The value of an expression in each lane of the first warp.
inline std::vector<std::int64_t> lane_values(std::string_view text, unsigned lanes) {
  const snippet::Expression expression = snippet::parse_expression(text);
  std::vector<std::int64_t> values;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const auto value = snippet::evaluate(expression, snippet::position_of(lane, 0, lanes));
    if (!value) throw InputError("lane " + std::to_string(lane) + " divides by zero");
    values.push_back(*value);
  }
  return values;
}

}  // namespace gpusim::banks

#include "sim/base/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace gpusim {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

/// Edits for each letter, or else short names would be the nearest to everything.
double unlikeness(std::string_view one, std::string_view other) {
  return static_cast<double>(edit_distance(one, other)) /
         static_cast<double>(std::max({one.size(), other.size(), std::size_t{1}}));
}

}  // namespace

std::string describe_unknown(std::string_view what, std::string_view name,
                             std::span<const std::string_view> known) {
  const std::string text = fmt::format("unknown {} '{}'", what, name);
  const auto nearest = std::min_element(known.begin(), known.end(), [&](auto one, auto other) {
    return unlikeness(name, one) < unlikeness(name, other);
  });
  return nearest == known.end() ? text : fmt::format("{}; did you mean '{}'?", text, *nearest);
}

}  // namespace gpusim

#include "sim/core/base/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

namespace gpusim {
namespace {

/// So that letters which are easily taken for each other compare equal.
int shape_of(unsigned char letter) {
  const int lower = std::tolower(letter);
  return lower == 'l' ? '1' : lower == 'o' ? '0' : lower;
}

double cost_of_replacing(char one, char other) {
  return one == other ? 0 : shape_of(one) == shape_of(other) ? 0.5 : 1;
}

/// Swapping two neighbours is one edit.
double edit_distance(std::string_view from, std::string_view to) {
  std::vector<double> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<double> last = row;
  std::vector<double> before_last = row;
  for (std::size_t i = 0; i < from.size(); ++i) {
    std::swap(before_last, last);
    std::swap(last, row);
    row[0] = last[0] + 1;
    for (std::size_t j = 0; j < to.size(); ++j) {
      const double replaced = last[j] + cost_of_replacing(from[i], to[j]);
      row[j + 1] = std::min({replaced, last[j + 1] + 1, row[j] + 1});
      if (i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j]) {
        row[j + 1] = std::min(row[j + 1], before_last[j - 1] + 1);
      }
    }
  }
  return row.back();
}

/// Edits for each letter, or else short names would be the nearest to everything.
double unlikeness(std::string_view one, std::string_view other) {
  return edit_distance(one, other) /
         static_cast<double>(std::max({one.size(), other.size(), std::size_t{1}}));
}

}  // namespace

std::string describe_unknown(std::string_view what, std::string_view name,
                             std::span<const std::string_view> known) {
  const std::string text = fmt::format("unknown {} '{}'", what, name);
  const auto nearest = std::min_element(known.begin(), known.end(), [&](auto one, auto other) {
    return unlikeness(name, one) < unlikeness(name, other);
  });
  return nearest == known.end() ? text : text + did_you_mean(*nearest);
}

std::vector<std::string_view> near_spellings(std::string_view name,
                                             std::span<const std::string_view> known) {
  constexpr double kMostUnlike = 0.34;
  std::multimap<double, std::string_view> ranked;
  for (const std::string_view one : known) ranked.emplace(unlikeness(name, one), one);
  std::vector<std::string_view> near;
  for (const auto& entry : ranked) {
    const bool is_near = entry.first <= kMostUnlike || edit_distance(name, entry.second) <= 1;
    if (is_near) near.push_back(entry.second);
  }
  return near;
}

std::string did_you_mean(std::string_view name) {
  return fmt::format("; did you mean '{}'?", name);
}

}  // namespace gpusim

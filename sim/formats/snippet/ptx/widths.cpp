#include "sim/formats/snippet/ptx/widths.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "gpusim/error.h"

namespace gpusim::snippet {
namespace {

using ptx::Type;

std::string describe(Widths widths) {
  std::vector<unsigned> sizes;
  for (unsigned bits = 8; bits <= widths; bits *= 2) {
    if ((widths & bits) != 0) sizes.push_back(bits);
  }
  return sizes.empty() ? "a predicate" : fmt::format("{} bits", fmt::join(sizes, " or "));
}

}  // namespace

std::optional<Type> conventional_type(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Type>, 8> kPrefixes{{{"%p", Type::kPred},
                                                                        {"%h", Type::kB16},
                                                                        {"%rs", Type::kB16},
                                                                        {"%r", Type::kB32},
                                                                        {"%rd", Type::kB64},
                                                                        {"%rq", Type::kB128},
                                                                        {"%f", Type::kF32},
                                                                        {"%fd", Type::kF64}}};
  const std::string_view prefix = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (const auto& entry : kPrefixes) {
    if (entry.first == prefix) return entry.second;
  }
  return std::nullopt;
}

WidthSolver::Id WidthSolver::add(std::string name) {
  Unknown unknown{.name = std::move(name), .leader = unknowns_.size()};
  if (const auto type = conventional_type(unknown.name)) unknown.preferred = {bit_width(*type)};
  return unknowns_.emplace_back(std::move(unknown)).leader;
}

WidthSolver::Unknown& WidthSolver::leader_of(Id id) {
  while (unknowns_[id].leader != id) {
    id = unknowns_[id].leader = unknowns_[unknowns_[id].leader].leader;
  }
  return unknowns_[id];
}

void WidthSolver::require(Id id, Widths allowed, int line) {
  Unknown& leader = leader_of(id);
  if ((leader.allowed & allowed) == 0) {
    throw InputError(file_, line,
                     fmt::format("'{}' must be {} here, but {} on line {}", unknowns_[id].name,
                                 describe(allowed), describe(leader.allowed), leader.line));
  }
  if ((leader.allowed & ~allowed) != 0) leader.line = line;
  leader.allowed &= allowed;
}

void WidthSolver::require_equal(Id one, Id other, int line) {
  Unknown& kept = leader_of(one);
  Unknown& merged = leader_of(other);
  if (&kept == &merged) return;
  if ((kept.allowed & merged.allowed) == 0) {
    throw InputError(file_, line,
                     fmt::format("the elements of a vector must be equally wide, but '{}' must be "
                                 "{} on line {}, and '{}' {} on line {}",
                                 unknowns_[one].name, describe(kept.allowed), kept.line,
                                 unknowns_[other].name, describe(merged.allowed), merged.line));
  }
  require(one, merged.allowed, merged.line);
  kept.preferred.insert(kept.preferred.end(), merged.preferred.begin(), merged.preferred.end());
  merged.leader = kept.leader;
}

void WidthSolver::suggest(Id id, Type type) {
  std::vector<Type>& suggested = unknowns_[id].suggested;
  if (std::find(suggested.begin(), suggested.end(), type) == suggested.end()) {
    suggested.push_back(type);
  }
}

Type WidthSolver::type_of(Id id) {
  const Unknown& leader = leader_of(id);
  const auto preferred = std::find_if(leader.preferred.begin(), leader.preferred.end(),
                                      [&](unsigned bits) { return (leader.allowed & bits) != 0; });
  // Only instructions that gpusim does not know leave a register wholly open.
  const unsigned bits = preferred != leader.preferred.end() ? *preferred
                        : leader.allowed == kAnyWidth       ? 32
                                                      : 1U << std::countr_zero(leader.allowed);
  std::vector<Type> candidates = unknowns_[id].suggested;
  if (const auto type = conventional_type(unknowns_[id].name)) candidates.push_back(*type);
  for (const auto tells : {ptx::is_float, ptx::is_signed}) {
    for (const Type type : candidates) {
      if (bit_width(type) == bits && tells(type)) return type;
    }
  }
  return bits == 1 ? Type::kPred : ptx::bits_type(bits);
}

}  // namespace gpusim::snippet

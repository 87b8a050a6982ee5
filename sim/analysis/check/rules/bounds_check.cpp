#include "sim/analysis/check/rules/bounds_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/describe.h"

namespace gpusim::check {
namespace {

constexpr Rule kSharedOverrun{"shared-overrun", FindingKind::kOutOfBounds};

struct Extent {
  std::uint32_t start = 0;
  std::uint32_t end = 0;

  bool holds(Extent inner) const { return inner.start >= start && inner.end <= end; }
};

inline Extent extent_of(const Warp& warp, std::int32_t variable) {
  const Kernel& kernel = warp.kernel();
  if (variable == Traits::kDynamicShared)
    return {kernel.dynamic_shared_start, warp.cluster().launch().shared_end};
  const SharedVariable& placed = kernel.shared_variables[variable];
  return {placed.address, placed.address + placed.size};
}

// Whether `bytes` lie in the variable that the address came from, or in any if that is unknown.
inline bool fits(const Warp& warp, const Traits& traits, Extent bytes) {
  if (traits.variables[0] != Traits::kNoVariable) {
    return extent_of(warp, traits.variables[0]).holds(bytes) ||
           (traits.variables[1] != Traits::kNoVariable &&
            extent_of(warp, traits.variables[1]).holds(bytes));
  }
  for (std::size_t variable = 0; variable < warp.kernel().shared_variables.size(); ++variable) {
    if (extent_of(warp, variable).holds(bytes)) return true;
  }
  return extent_of(warp, Traits::kDynamicShared).holds(bytes);
}

[[gnu::noinline]] void report_overrun(Findings& findings, const Warp& warp, const Op& op,
                                      unsigned lane, bool writes, Extent bytes) {
  findings.add(kSharedOverrun, warp.kernel(), op, op, [&](Finding& finding) {
    const Traits& traits = warp.kernel().traits_of(op);
    const std::string access =
        fmt::format("{} of {} bytes", writes ? "write" : "read", bytes.end - bytes.start);
    const std::string place =
        describe_address(warp, kSharedWindow + shared_address(warp.block().rank(), bytes.start));
    finding.sites = {warp.site(op, lane_bit(lane), "this access")};
    finding.help = "check the index, and the size that the variable was declared or launched with";
    const std::int32_t variable = traits.variables[0];
    if (variable == Traits::kNoVariable) {
      finding.message = fmt::format("{} at {} is not within any shared variable", access, place);
      return;
    }
    const Extent home = extent_of(warp, variable);
    const std::string name =
        variable == Traits::kDynamicShared
            ? "dynamic shared memory"
            : fmt::format("shared variable '{}'",
                          readable_name(warp.kernel().shared_variables[variable].name));
    finding.message = fmt::format("{} at byte {} of {}, which holds {} bytes", access,
                                  std::int64_t{bytes.start} - home.start, name,
                                  std::max(home.end, home.start) - home.start);
    if (!home.holds({bytes.start, bytes.start + 1}))
      finding.sites[0].label = "this reaches " + place;
  });
}

}  // namespace

void check_bounds(Findings& findings, const Warp& warp, const Op& op, AccessKind kind,
                  const Footprint& footprint) {
  const Traits& traits = warp.kernel().traits_of(op);
  const Shape& shape = *footprint.shape;
  const auto at = [&](std::int64_t offset) { return shared_offset(footprint.base + offset); };
  if (fits(warp, traits, {at(shape.lowest()), at(shape.end())})) return;
  for (const unsigned lane : EachLane(shape.lanes())) {
    const Extent bytes{at(shape.offset(lane)), at(shape.offset(lane)) + shape.bytes()};
    if (fits(warp, traits, bytes)) continue;
    return report_overrun(findings, warp, op, lane, kind != AccessKind::kRead, bytes);
  }
}

void check_bounds(Findings& findings, const InFlight& flight) {
  // wgmma is not checked: its descriptors cannot be traced to a variable, and may span several.
  if (flight.transfer.queue == GroupQueue::kMatrix) return;
  const Warp& warp = *flight.warp;
  const Traits& traits = warp.kernel().traits_of(*flight.op);
  for (const Piece& piece : flight.transfer.pieces) {
    for (const Place* place : {&piece.from, &piece.to}) {
      if (place->host == nullptr || !in_window(place->address, kSharedWindow)) continue;
      const Extent bytes{shared_offset(place->address),
                         shared_offset(place->address) + piece.bytes};
      if (!fits(warp, traits, bytes)) {
        return report_overrun(findings, warp, *flight.op, piece.lane, place == &piece.to, bytes);
      }
    }
  }
}

}  // namespace gpusim::check

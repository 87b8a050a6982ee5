#include "sim/analysis/check/rules/bounds_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/describe.h"

namespace gpusim::check {
namespace {

constexpr Rule kSharedOverrun{"shared-overrun", FindingKind::kOutOfBounds};
constexpr Rule kArrayOverrun{"array-overrun", FindingKind::kOutOfBounds};

using Variables = decltype(Traits::variables);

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
inline bool fits(const Warp& warp, const Variables& variables, Extent bytes) {
  if (variables[0] != Traits::kNoVariable) {
    return extent_of(warp, variables[0]).holds(bytes) ||
           (variables[1] != Traits::kNoVariable && extent_of(warp, variables[1]).holds(bytes));
  }
  for (std::size_t variable = 0; variable < warp.kernel().shared_variables.size(); ++variable) {
    if (extent_of(warp, variable).holds(bytes)) return true;
  }
  return extent_of(warp, Traits::kDynamicShared).holds(bytes);
}

[[gnu::noinline]] void report_overrun(Findings& findings, const Warp& warp, const Op& op,
                                      std::int32_t variable, unsigned lane, bool writes,
                                      Extent bytes) {
  findings.add(kSharedOverrun, warp.kernel(), op, op, [&](Finding& finding) {
    const std::string access =
        fmt::format("{} of {} bytes", writes ? "write" : "read", bytes.end - bytes.start);
    const std::string place =
        describe_address(warp, kSharedWindow + shared_address(warp.block().rank(), bytes.start));
    finding.sites = {warp.site(op, lane_bit(lane), "this access")};
    finding.help = "check the index, and the size that the variable was declared or launched with";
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

// Each of a product's descriptors has a variable of its own.
bool check_tile(Findings& findings, const Warp& warp, const Op& op, unsigned lane,
                const TensorSpan& tile) {
  constexpr std::uint32_t kLineBytes = 16;
  const std::int32_t variable = warp.kernel().traits_of(op).variables.at(tile.operand);
  const Variables only{variable, Traits::kNoVariable};
  const std::uint32_t start = shared_offset(tile.start.address);
  if (fits(warp, only, {start, start + tile.bytes})) return true;
  for (std::uint32_t line = start; line < start + tile.bytes; line += kLineBytes) {
    if (fits(warp, only, {line, line + kLineBytes})) continue;
    report_overrun(findings, warp, op, variable, lane, false, {line, line + kLineBytes});
    return false;
  }
  return true;
}

void check_tiles(Findings& findings, const InFlight& flight) {
  for (const Piece& piece : flight.transfer.pieces) {
    const TensorSpan tile{piece.from, piece.bytes, static_cast<std::uint8_t>(piece.operand)};
    if (!check_tile(findings, *flight.warp, *flight.op, 0, tile)) return;
  }
}

std::string name_of(const PackedArray& array) {
  if (array.space == Space::kConstant)
    return fmt::format("constant variable '{}'", readable_name(array.name));
  return array.name.starts_with("__local_depot") ? "a local array"
                                                 : fmt::format("local variable '{}'", array.name);
}

// `frame_of(lane)` is the frame that a local array lies in.
template <class FrameOf>
void check_array(Findings& findings, const Warp& warp, const Op& op, const Request& request,
                 const Access& access, const PackedArray& array, LaneMask lanes, FrameOf frame_of) {
  const bool is_local = array.space == Space::kLocal;
  if (access.space != (is_local ? Space::kLocal : Space::kGlobal)) return;
  if (!is_local && access.allocation->address != warp.kernel().constant_base) return;
  const std::uint64_t start = window_of(warp, array.space) + array.offset;
  for (const unsigned lane : EachLane(lanes)) {
    const auto at =
        static_cast<std::int64_t>(access.address(lane) - start - (is_local ? frame_of(lane) : 0));
    if (at >= 0 && at + request.bytes <= array.size) continue;
    return findings.add(kArrayOverrun, warp.kernel(), op, op, [&](Finding& finding) {
      finding.message = fmt::format("{} of {} bytes at byte {} of {}, which holds {} bytes",
                                    request.kind == AccessKind::kRead ? "read" : "write",
                                    request.bytes, at, name_of(array), array.size);
      finding.sites = {warp.site(op, lane_bit(lane), "this access")};
      finding.help = "check the index, and the size that the array was declared with";
    });
  }
}

}  // namespace

void check_bounds(Findings& findings, const Warp& warp, const Op& op, const Request& request,
                  const Access& access, Hull hull) {
  const Variables& variables = warp.kernel().traits_of(op).variables;
  if (fits(warp, variables, {shared_offset(hull.first), shared_offset(hull.end)})) return;
  for (const unsigned lane : EachLane(access.lanes)) {
    const std::uint32_t start = shared_offset(access.address(lane));
    if (fits(warp, variables, {start, start + request.bytes})) continue;
    return report_overrun(findings, warp, op, variables[0], lane, request.kind != AccessKind::kRead,
                          {start, start + request.bytes});
  }
}

void check_bounds(Findings& findings, const InFlight& flight) {
  if (flight.transfer.queue == GroupQueue::kMatrix) return check_tiles(findings, flight);
  const Warp& warp = *flight.warp;
  const Variables& variables = warp.kernel().traits_of(*flight.op).variables;
  for (const Piece& piece : flight.transfer.pieces) {
    for (const Place* place : {&piece.from, &piece.to}) {
      if (place->host == nullptr || !in_window(place->address, kSharedWindow)) continue;
      const Extent bytes{shared_offset(place->address),
                         shared_offset(place->address) + piece.bytes};
      if (!fits(warp, variables, bytes)) {
        return report_overrun(findings, warp, *flight.op, variables[0], piece.lane,
                              place == &piece.to, bytes);
      }
    }
  }
}

void check_bounds(Findings& findings, const Warp& warp, const Op& op,
                  const TensorOperation& operation) {
  for (const TensorSpan& span : operation.reads) {
    if (!in_tensor_memory(span.start.address) &&
        !check_tile(findings, warp, op, lowest_lane(operation.lanes), span))
      return;
  }
}

void check_array_bounds(Findings& findings, const Warp& warp, const Op& op, const Request& request,
                        const Access& access) {
  const PackedArray& array = warp.kernel().arrays[warp.kernel().traits_of(op).array];
  check_array(findings, warp, op, request, access, array, access.lanes,
              [&](unsigned lane) { return warp.row(array.frame_pointer)[lane]; });
}

Pointee pointee_of(const Warp& warp, AddressSource source, unsigned lane) {
  if (!address_source::is_array(source)) return {source};
  const PackedArray& array = warp.kernel().arrays[source - address_source::kFirstArray];
  return {source, array.space == Space::kLocal ? warp.row(array.frame_pointer)[lane] : 0};
}

void check_bounds(Findings& findings, const Warp& warp, const Op& op, const Request& request,
                  const Access& access, std::span<const Pointee> pointees) {
  for (LaneMask left = access.lanes, lanes = 0; left != 0; left &= ~std::exchange(lanes, 0)) {
    const AddressSource source = pointees[lowest_lane(left)].source;
    for (const unsigned lane : EachLane(left))
      lanes |= pointees[lane].source == source ? lane_bit(lane) : 0;
    if (address_source::is_array(source)) {
      check_array(findings, warp, op, request, access,
                  warp.kernel().arrays[source - address_source::kFirstArray], lanes,
                  [&](unsigned lane) { return pointees[lane].frame; });
    }
    if (!address_source::is_shared_variable(source) || access.space != Space::kShared) continue;
    const Extent home = extent_of(warp, source);
    for (const unsigned lane : EachLane(lanes)) {
      const std::uint32_t start = shared_offset(access.address(lane));
      if (home.holds({start, start + request.bytes})) continue;
      return report_overrun(findings, warp, op, source, lane, request.kind != AccessKind::kRead,
                            {start, start + request.bytes});
    }
  }
}

bool lies_in_one_variable(const Warp& warp, const Op& op, const Access& access, unsigned lane,
                          std::uint64_t address, std::uint64_t bytes) {
  const Kernel& kernel = warp.kernel();
  const auto lies_in = [&](std::uint64_t start, std::uint64_t size) {
    return bytes <= size && address - start <= size - bytes;
  };
  if (access.space == Space::kLocal) {
    if (kernel.traits_of(op).array == Traits::kNoVariable) return false;
    const PackedArray& array = kernel.arrays[kernel.traits_of(op).array];
    return lies_in(kLocalWindow + warp.row(array.frame_pointer)[lane] + array.offset, array.size);
  }
  if (access.space == Space::kShared) {
    const std::uint32_t start = shared_offset(address);
    return lies_in(access.base.address & ~std::uint64_t{kSharedOffsetMask}, kSharedOffsetMask) &&
           fits(warp, kernel.traits_of(op).variables,
                {start, static_cast<std::uint32_t>(start + bytes)});
  }
  if (access.allocation->address != kernel.constant_base)
    return lies_in(access.allocation->address, access.allocation->bytes.size());
  return std::ranges::any_of(kernel.arrays, [&](const PackedArray& array) {
    return array.space == Space::kConstant &&
           lies_in(kernel.constant_base + array.offset, array.size);
  });
}

}  // namespace gpusim::check

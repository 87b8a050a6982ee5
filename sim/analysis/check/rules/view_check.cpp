#include "sim/analysis/check/rules/view_check.h"

#include <fmt/format.h>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/describe.h"

namespace gpusim::check {
namespace {

constexpr Rule kViewOverrun{"view-overrun", FindingKind::kOutOfBounds};
constexpr Rule kViewHole{"view-hole", FindingKind::kOutOfBounds, Severity::kWarning};

}  // namespace

ViewCheck::ViewCheck(const LaunchContext& launch, Findings& findings)
    : arguments_(*launch.config.tensors),
      findings_(findings),
      sources_(launch.kernel.ops.size()),
      whole_homes_(launch.kernel.ops.size()) {
  for (const TensorArguments::Tensor& tensor : arguments_.tensors) {
    if (const Allocation* allocation = launch.memory.find(tensor.view.address()))
      bounds_.push_back({&tensor, allocation});
  }
  for (Pc pc = 0; pc < arguments_.parameters->size(); ++pc) {
    const std::optional<std::uint16_t> parameter = (*arguments_.parameters)[pc];
    if (!parameter) continue;
    const auto bound = std::ranges::find(bounds_, parameter,
                                         [](const Bound& one) { return one.tensor->parameter; });
    if (bound == bounds_.end()) continue;
    sources_[pc] = &*bound;
    if (bound->tensor->view.run_bytes() == bound->allocation->bytes.size())
      whole_homes_[pc] = bound->allocation;
  }
}

// Where the source of an address is unknown, any argument's view of those bytes will do.
ViewCheck::Stray ViewCheck::find_stray(const Bound* source, const Allocation& allocation,
                                       Hull bytes) const {
  const bool is_at_home = source != nullptr && source->allocation == &allocation;
  if (!arguments_.are_all_pointers && !is_at_home) return {};
  Stray nearest;
  for (const Bound& bound : source != nullptr ? std::span(source, 1) : std::span(bounds_)) {
    if (source == nullptr && bound.allocation != &allocation) continue;
    const StridedView& view = bound.tensor->view;
    if (view.holds(bytes.first, bytes.end)) return {};
    const bool is_in_hole = view.spans(bytes.first, bytes.end);
    if (is_in_hole || nearest.bound == nullptr ||
        (!nearest.is_in_hole && view.address() <= bytes.first))
      nearest = {&bound, is_in_hole};
  }
  return nearest;
}

void ViewCheck::check_lanes(const Warp& warp, const Op& op, const Request& request,
                            const Access& access) {
  const Kernel& kernel = warp.kernel();
  const Bound* source = sources_[kernel.pc_of(op)];
  const Allocation& allocation = *access.allocation;
  if (find_stray(source, allocation, hull_of(access, request.bytes, warp.width())).bound == nullptr)
    return;
  // An atomic on a narrow element may take its whole word, and leave the rest as it is.
  const bool may_be_wider = request.bytes == kWordBytes && arguments_.updates_whole_words;
  for (const unsigned lane : EachLane(access.lanes)) {
    const Hull bytes{access.address(lane), access.address(lane) + request.bytes};
    const Stray stray = find_stray(source, allocation, bytes);
    if (stray.bound == nullptr) continue;
    const auto is_own = [&](std::uint64_t at) {
      return find_stray(source, allocation, {at, at + 1}).bound == nullptr;
    };
    if (may_be_wider && (is_own(bytes.first) || is_own(bytes.first + 1) ||
                         is_own(bytes.first + 2) || is_own(bytes.first + 3)))
      continue;
    report(warp, op, lane, request.kind != AccessKind::kRead, bytes, stray);
    if (!stray.is_in_hole) return;
  }
}

void ViewCheck::issued(const InFlight& flight) {
  const Warp& warp = *flight.warp;
  // The address of a tensor copy is that of its map.
  const Bound* source =
      flight.transfer.descriptor == 0 ? sources_[warp.kernel().pc_of(*flight.op)] : nullptr;
  for (const Piece& piece : flight.transfer.pieces) {
    for (const Place* place : {&piece.from, &piece.to}) {
      if (place->host == nullptr || in_window(place->address, kSharedWindow)) continue;
      const Hull bytes{place->address, place->address + piece.bytes};
      const Stray stray =
          find_stray(source, *warp.cluster().launch().memory.find(place->address), bytes);
      if (stray.bound != nullptr)
        report(warp, *flight.op, piece.lane, place == &piece.to, bytes, stray);
    }
  }
}

void ViewCheck::report(const Warp& warp, const Op& op, unsigned lane, bool writes, Hull bytes,
                       Stray stray) {
  const Rule& rule = stray.is_in_hole ? kViewHole : kViewOverrun;
  findings_.add(rule, warp.kernel(), op, op, [&](Finding& finding) {
    const auto& [name, view, parameter] = *stray.bound->tensor;
    const std::string access = fmt::format(
        "{} of {} bytes at byte {} of {}", writes ? "write" : "read", bytes.end - bytes.first,
        static_cast<std::int64_t>(bytes.first - view.address()), name);
    finding.sites = {warp.site(op, lane_bit(lane), "this access")};
    if (stray.is_in_hole) {
      finding.message = access + " falls between the elements of that strided view";
      finding.help = "multiply each index by the tensor's stride, or make the tensor contiguous";
      return;
    }
    finding.message = fmt::format("{}, whose view spans {} bytes", access, view.extent());
    finding.help =
        "check the index and its mask in the lane named, and the shape and strides that the "
        "kernel assumes; a kernel that is meant to reach further needs a view that does";
    if (warp.cluster().launch().memory.find(bytes.first) != stray.bound->allocation)
      finding.sites[0].label = "this reaches " + describe_address(warp, bytes.first);
  });
}

}  // namespace gpusim::check

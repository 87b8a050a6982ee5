#include "sim/core/machine/access.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/base/digest.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/describe.h"
#include "sim/core/machine/fault.h"
#include "sim/core/machine/fit_lanes.h"
#include "sim/core/machine/heap.h"
#include "sim/core/machine/multicast.h"
#include "sim/core/machine/observer.h"
#include "sim/core/machine/weak/weak_memory.h"

namespace gpusim {
namespace {

// The stretch of memory around an address. Empty if the address is wild.
struct Region {
  Place start;
  std::uint64_t size = 0;
  Space space = Space::kGlobal;
  const Allocation* allocation = nullptr;
};

std::uint64_t to_generic(const Warp& warp, Space space, std::uint64_t address) {
  if (space == Space::kGeneric || space == Space::kGlobal) return address;
  // The other spaces have 32-bit addresses, whatever the register's width.
  return window_of(warp, space) + static_cast<std::uint32_t>(address);
}

inline Region region_of(Warp& warp, std::uint64_t generic, Space space) {
  const LaunchContext& launch = warp.cluster().launch();
  if (space != Space::kGlobal && in_window(generic, kSharedWindow)) {
    const unsigned rank = shared_rank(generic);
    const bool own = rank == warp.block().rank();
    if (!own && (space == Space::kShared || rank >= warp.cluster().size())) return {};
    const SharedRange range = own ? warp.own_shared() : warp.cluster().block(rank).usable_shared();
    return {range.start, range.size, Space::kShared};
  }
  if (space != Space::kGlobal && in_window(generic, kLocalWindow)) {
    return {{warp.stacks().local(0), kLocalWindow}, warp.stacks().local_size(), Space::kLocal};
  }
  const Allocation* allocation = launch.memory.find(generic);
  if (allocation == nullptr) return {};
  return {{allocation->bytes.data(), allocation->address},
          allocation->bytes.size(),
          Space::kGlobal,
          allocation};
}

std::string why_outside(const Warp& warp, std::uint64_t generic, const Request& request) {
  const LaunchContext& launch = warp.cluster().launch();
  if (in_window(generic, kSharedWindow)) {
    const unsigned rank = shared_rank(generic);
    if (request.space == Space::kGlobal) return "the instruction needs a global address";
    if (rank >= warp.cluster().size()) {
      return fmt::format("the cluster has no block {}", rank);
    }
    if (rank != warp.block().rank() && request.space == Space::kShared) {
      return "the instruction reaches only its own block's shared memory";
    }
    const std::uint32_t start = launch.kernel.hardware.shared_start;
    if (launch.shared_end == start) return "the block has no shared memory; see shared_bytes";
    return fmt::format("the block's shared memory is {:#x} to {:#x}, with {} dynamic bytes", start,
                       launch.shared_end - 1, launch.config.dynamic_shared_bytes);
  }
  if (in_window(generic, kLocalWindow)) return "it lies outside the thread's stack";
  if (is_virtual(generic)) return "no memory is mapped there";
  if (launch.memory.released_at(generic) != nullptr) return "it has been freed";
  if (const Allocation* allocation = launch.memory.nearest(generic)) {
    return fmt::format("it holds {} bytes", allocation->bytes.size());
  }
  return "no buffer lies there";
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Warp& warp, const Op& op, unsigned lane,
                                                   std::uint64_t generic, const Request& request,
                                                   FindingKind kind, const std::string& reason,
                                                   const std::string& help = "") {
  constexpr std::array<std::string_view, 3> kVerbs{"read", "write", "atomic update"};
  const std::string action =
      fmt::format("{} of {} bytes", kVerbs[static_cast<int>(request.kind)], request.bytes);
  Finding fault{
      .kind = kind,
      .message = fmt::format("{} at {}: {}", action, describe_address(warp, generic), reason),
      .kernel = warp.kernel().name,
      .sites = {warp.site(op, lane_bit(lane))},
      .help = help};
  if (const Heap* heap = warp.cluster().launch().options.heap)
    heap->explain(fault, action, generic);
  throw Fault{std::move(fault)};
}

inline unsigned device_of(const Warp& warp) { return warp.cluster().launch().config.device; }

[[noreturn, gnu::cold, gnu::noinline]] void refuse_peer(const Warp& warp, const Op& op,
                                                        unsigned lane, std::uint64_t generic,
                                                        const Request& request, unsigned owner) {
  refuse(warp, op, lane, generic, request, FindingKind::kOutOfBounds,
         fmt::format("it lies on GPU {}, and the kernel runs on GPU {}, which has no access to it",
                     owner, device_of(warp)),
         fmt::format("call cudaSetDevice({0}) before the launch, or give GPU {1} access: call "
                     "cudaDeviceEnablePeerAccess({0}, 0) there, or cudaMemPoolSetAccess for memory "
                     "from cudaMallocAsync",
                     owner, device_of(warp)));
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Warp& warp, const Op& op, unsigned lane,
                                                   std::uint64_t generic, const Request& request,
                                                   bool inside) {
  if (!inside) {
    refuse(warp, op, lane, generic, request, FindingKind::kOutOfBounds,
           why_outside(warp, generic, request));
  }
  if (generic % request.alignment != 0) {
    refuse(warp, op, lane, generic, request, FindingKind::kMisaligned,
           fmt::format("the address must be a multiple of {}", request.alignment));
  }
  refuse(warp, op, lane, generic, request, FindingKind::kOutOfBounds, "kernels may only read it");
}

// The mappings of a virtual address, which the kernel's GPU must have the right to use.
std::span<const Mapping> permitted_mappings(const Warp& warp, const Op& op, unsigned lane,
                                            std::uint64_t generic, const Request& request) {
  const std::span<const Mapping> found = mappings_at(warp.cluster().launch().memory, generic);
  if (found.empty() || request.bytes > found[0].room_at(generic))
    refuse(warp, op, lane, generic, request, false);
  const Mapping& mapping = found[0];
  const unsigned device = device_of(warp);
  const bool reads = request.kind == AccessKind::kRead;
  if (((reads ? mapping.readable_from : mapping.writable_from) >> device & 1) != 0) return found;
  refuse(warp, op, lane, mapping.is_multicast ? generic : mapping.target_of(generic), request,
         FindingKind::kOutOfBounds,
         fmt::format("{}, and the kernel runs on GPU {}, which {}",
                     mapping.is_multicast ? "it is a multicast address"
                                          : fmt::format("it lies on GPU {}", mapping.device),
                     device,
                     (mapping.readable_from >> device & 1) != 0 ? "may only read this mapping"
                                                                : "has no access to this mapping"),
         fmt::format("after cuMemMap, call cuMemSetAccess on the range for GPU {}", device));
}

// The region that a virtual address is mapped to. `generic` becomes the address in there.
[[gnu::noinline]] Region mapped_region(const Warp& warp, const Op& op, unsigned lane,
                                       std::uint64_t& generic, const Request& request) {
  const Mapping& mapping = permitted_mappings(warp, op, lane, generic, request)[0];
  if (mapping.is_multicast) {
    if (request.kind != AccessKind::kRead && warp.kernel().traits_of(op).uses_async_proxy)
      warp.unsupported(op, "a bulk or tensor copy to a multicast address");
    refuse(warp, op, lane, generic, request, FindingKind::kOutOfBounds,
           "it is a multicast address, which this instruction cannot use",
           "use a multimem instruction, or the address of one GPU's own memory");
  }
  generic = mapping.target_of(generic);
  const Allocation& allocation = *warp.cluster().launch().memory.find(mapping.target);
  return {{&allocation.bytes[mapping.target - allocation.address], mapping.target},
          mapping.size,
          Space::kGlobal,
          &allocation};
}

// The region that holds all of one lane's access. A virtual `generic` becomes its target.
inline Region checked_region(Warp& warp, const Op& op, unsigned lane, std::uint64_t& generic,
                             const Request& request) {
  Region region = region_of(warp, generic, request.space);
  if (region.size == 0 && is_virtual(generic))
    region = mapped_region(warp, op, lane, generic, request);
  const bool inside =
      request.bytes <= region.size && generic - region.start.address <= region.size - request.bytes;
  const bool forbidden = request.kind != AccessKind::kRead && region.allocation != nullptr &&
                         region.allocation->read_only;
  if (!inside || forbidden || (generic & (request.alignment - 1)) != 0) {
    refuse(warp, op, lane, generic, request, inside);
  }
  if (region.allocation != nullptr &&
      (region.allocation->reachable_from >> device_of(warp) & 1) == 0)
    refuse_peer(warp, op, lane, generic, request, region.allocation->device);
  return region;
}

// Takes the lanes that lie in `region` with the lowest, which is at `offset` there. They are judged
// by their distance from it, which needs only 32 bits.
inline void fit_to(const Warp& warp, const Region& region, std::uint64_t offset,
                   const LaneAddresses& addresses, LaneMask lanes, const Request& request,
                   Access& access) {
  const std::uint32_t sample = addresses.low[lowest_lane(lanes)];
  const auto below = static_cast<std::uint32_t>(std::min<std::uint64_t>(offset, sample));
  const auto above = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(region.size - request.bytes - offset, ~sample));
  access.base = region.start + (offset - below);
  access.lanes = lanes;
  access.space = region.space;
  access.allocation = region.allocation;
  access.lane_stride = 0;
  access.pattern = 0;
  kFitLanes(addresses, warp.width(), sample - below, below + above, request, access);
}

[[gnu::noinline]] void locate_anywhere(Warp& warp, const Op& op, const LaneAddresses& addresses,
                                       LaneMask lanes, const Request& request, Access& access) {
  const unsigned first = lowest_lane(lanes);
  std::uint64_t generic = to_generic(warp, request.space, addresses[first]);
  const Region region = checked_region(warp, op, first, generic, request);
  fit_to(warp, region, generic - region.start.address, addresses, lanes, request, access);
  if (region.space != Space::kLocal) return;
  access.lane_stride = region.size;
  access.following = access.repeating = 0;
  const std::uint32_t first_offset = access.offsets[first] + first * access.lane_stride;
  for (unsigned lane = 0; lane < warp.width(); ++lane) {
    access.offsets[lane] = has_lane(access.lanes, lane)
                               ? access.offsets[lane] + lane * access.lane_stride
                               : first_offset;
  }
}

}  // namespace

// Most accesses are sound, and go to the block's own shared memory or to an allocation.
void locate(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
            const Request& request, Access& access) {
  std::uint64_t generic = addresses[lowest_lane(lanes)];
  Region region;
  if (request.space == Space::kShared) {
    generic = kSharedWindow + static_cast<std::uint32_t>(generic);
    region = {warp.own_shared().start, warp.own_shared().size, Space::kShared};
  } else if (request.space <= Space::kGlobal) {
    const Allocation* found = warp.memory().find(generic);
    if (found != nullptr && !found->read_only && (found->reachable_from & warp.device_bit()) != 0)
      region = {{found->bytes.data(), found->address}, found->bytes.size(), Space::kGlobal, found};
  }
  const std::uint64_t offset = generic - region.start.address;
  if (offset >= region.size || request.bytes > region.size - offset ||
      (generic & (request.alignment - 1)) != 0) {
    return locate_anywhere(warp, op, addresses, lanes, request, access);
  }
  fit_to(warp, region, offset, addresses, lanes, request, access);
}

Place locate(Warp& warp, const Op& op, unsigned lane, std::uint64_t address,
             const Request& request) {
  std::uint64_t generic = to_generic(warp, request.space, address);
  const Region region = checked_region(warp, op, lane, generic, request);
  Place place = region.start + (generic - region.start.address);
  if (region.space == Space::kLocal) place.host += lane * region.size;
  return place;
}

Place locate_shared(Warp& warp, const Op& op, unsigned lane, std::uint64_t address,
                    const Request& request) {
  const Place place = locate(warp, op, lane, address, request);
  if (!in_window(place.address, kSharedWindow)) {
    refuse(warp, op, lane, place.address, request, FindingKind::kOutOfBounds,
           "the instruction needs a shared address");
  }
  return place;
}

LaneMask multicast_lanes(const Warp& warp, const LaneAddresses& addresses, LaneMask lanes) {
  LaneMask found = 0;
  std::span<const Mapping> latest;
  for (const unsigned lane : EachLane(lanes)) {
    if (latest.empty() || addresses[lane] - latest[0].address >= latest[0].size)
      latest = mappings_at(warp.cluster().launch().memory, addresses[lane]);
    if (!latest.empty() && latest[0].is_multicast) found |= lane_bit(lane);
  }
  return found;
}

std::span<const Mapping> locate_team(const Warp& warp, const Op& op, unsigned lane,
                                     std::uint64_t address, const Request& request) {
  if (address % request.alignment != 0) refuse(warp, op, lane, address, request, true);
  const std::span<const Mapping> team = is_virtual(address)
                                            ? permitted_mappings(warp, op, lane, address, request)
                                            : std::span<const Mapping>();
  if (team.empty() || !team[0].is_multicast) {
    refuse(warp, op, lane, translate(warp.cluster().launch().memory, address).address, request,
           FindingKind::kOutOfBounds, "the instruction needs a multicast address",
           "pass an address to which cuMemMap has mapped an object from cuMulticastCreate");
  }
  for (const Mapping& member : team) {
    if (member.target != 0) continue;
    refuse(warp, op, lane, address, request, FindingKind::kOutOfBounds,
           fmt::format("GPU {} has bound no memory to this multicast address", member.device),
           "call cuMulticastBindMem for every GPU of the team before the launch");
  }
  return team;
}

std::uint64_t window_of(const Warp& warp, Space space) {
  if (is_shared(space)) return kSharedWindow;
  if (space == Space::kLocal) return kLocalWindow;
  if (space == Space::kConstant) return warp.kernel().constant_base;
  if (space == Space::kParameter) return warp.cluster().launch().parameter_base;
  return 0;
}

const Access& begin_weak_access(Warp& warp, const Op& op, const Request& request,
                                const Access& access) {
  return warp.weak_memory()->begin_access(warp, op, request, access);
}

void end_weak_access(Warp& warp, const Request& request, const Access& access) {
  warp.weak_memory()->end_access(warp, request, access);
}

void note_access(Warp& warp, const Request& request, const Access& access) {
  const bool strong = request.ordering.semantics != Semantics::kWeak;
  if (strong && access.space == Space::kGlobal) warp.cluster().take_turn();
  if (strong) warp.cluster().pacer().note_strong_access(warp, request.kind, access);
  // An atomic may change nothing, so its instruction notes the write itself.
  if (request.kind != AccessKind::kWrite) return;
  warp.cluster().note_write(access.space);
  if (strong) warp.wrote_strongly(access.space);
}

void note_poll(Warp& warp, const Op& op, const Access& access, std::uint32_t bytes) {
  if (access.space == Space::kLocal) return;
  std::uint64_t digest = 0;
  for (const unsigned lane : EachLane(access.lanes)) {
    digest = digest_bytes({access.host(lane), bytes}, digest + access.address(lane));
  }
  const auto target =
      access.space == Space::kGlobal ? PollTarget::kGlobalMemory : PollTarget::kSharedMemory;
  warp.polled(op, {target, access.lanes, access.address(lowest_lane(access.lanes)), digest});
}

}  // namespace gpusim

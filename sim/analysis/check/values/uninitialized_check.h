// Follows bytes that nothing wrote through registers and memory, until something depends on them.
//
// Moving them is fine, and so is masking them away: struct padding travels with its struct.
#pragma once

#include <array>
#include <boost/container/flat_map.hpp>
#include <unordered_map>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/values/unwritten_memory.h"

namespace gpusim::check {

class UninitializedCheck {
 public:
  UninitializedCheck(Findings& findings, UnwrittenAllocations& allocations)
      : findings_(findings), memory_(allocations) {}

  UnwrittenMemory& memory() { return memory_; }

  /// `footprint` has no shape for local memory.
  void accessed(const Warp& warp, const Op& op, const Request& request, const Access& access,
                const Footprint& footprint) {
    if (footprint.shape != nullptr && request.kind == AccessKind::kRead &&
        !memory_.around(warp, 0, access.base.address)
             .any(footprint.base, footprint.shape->runs())) {
      return;
    }
    follow_access(warp, op, request, access, footprint);
  }
  void issued(const InFlight& flight);
  void executing(const Warp& warp, const Op& op, LaneMask lanes);
  void warp_exited(const Warp& warp) { registers_.erase(&warp); }

 private:
  /// The access that brought the bytes out of memory.
  struct Source {
    const Op* op = nullptr;
    std::uint64_t address = 0;
    LaneMask lanes = 0;
  };
  struct TaintedRow {
    std::array<std::uint32_t, kMaxLanes> bits{};
    Source source;
  };
  using Taint = boost::container::flat_map<Slot, TaintedRow>;

  static LaneMask tainted_lanes(const TaintedRow& row, LaneMask lanes, std::uint32_t mask);
  void follow_access(const Warp& warp, const Op& op, const Request& request, const Access& access,
                     const Footprint& footprint);
  void follow_load(const Warp& warp, const Op& op, const Request& request, const Access& access,
                   unsigned lane);
  void follow_collective_load(const Warp& warp, const Op& op, const Source& source);
  void follow_store(const Warp& warp, const Op& op, const Request& request, const Access& access);
  void follow_move(const Warp& warp, const Op& op, LaneMask lanes, Taint& taint,
                   const Source& source);
  void report_use(const Warp& warp, const Op& op, LaneMask lanes, std::string_view use,
                  const Source& source);

  Findings& findings_;
  UnwrittenMemory memory_;
  std::unordered_map<const Warp*, Taint> registers_;
};

}  // namespace gpusim::check

// What the two ways to run a Plan share: over columns, and over words.
#pragma once

#include "sim/isa/amd/instructions/lane_plan.h"

namespace gpusim::amd::alu {

class Execution {
 public:
  Execution(Warp& warp, const Op& op)
      : warp_(warp),
        op_(op),
        plan_(*op.detail<const Plan*>()),
        mode_(mode(warp)),
        count_(plan_.is_scalar ? 1 : warp.width()),
        lanes_(plan_.is_scalar ? 1 : exec(warp)) {}

 protected:
  enum Denormals : unsigned { kKeepsInputs = 1, kKeepsResults = 2 };

  bool flushes(Type type, Denormals kept) const {
    if (plan_.keeps_denormals || type.bits <= 8 || type == kBf16) return false;
    if (type != kF32) return (mode_.denormals16_64() & kept) == 0;
    return plan_.flushes_f32 || (mode_.denormals32() & kept) == 0;
  }

  template <class Values>
  void exchange(const Dpp& dpp, Values& column) {
    const Values own = column;
    const LaneMask readable = dpp.reads_inactive ? first_lanes(count_) : exec(warp_);
    lanes_ &= dpp.written;
    for (unsigned lane = 0; lane < count_; ++lane) {
      const unsigned source = dpp.source[lane];
      const bool has_source = source != Dpp::kNoLane && has_lane(readable, source);
      column[lane] = has_source ? own[source] : 0;
      if (!has_source && !dpp.zero_fills) lanes_ &= ~lane_bit(lane);
    }
  }

  LaneMask flags_in() const { return plan_.flags_in ? read_mask(warp_, *plan_.flags_in) : 0; }

  /// Those of inactive lanes become 0.
  void set_flags(LaneMask mask) const {
    if (plan_.flags_out) write_mask(warp_, *plan_.flags_out, mask & lanes_);
    if (plan_.writes_exec) write_mask(warp_, kExec, mask & lanes_);
  }

  Warp& warp_;
  const Op& op_;
  const Plan& plan_;
  const Mode mode_;
  const unsigned count_;
  LaneMask lanes_;  // Those that are written.
};

/// Runs any plan.
Handler column_handler();

}  // namespace gpusim::amd::alu

// The registers of an asynchronous matrix product, from the fence before it to the wait after it.
//
// PTX's registers are not the machine's. The assembler removes copies, gives each value that a
// product reads a register of its own, and adds the fences and waits that it finds missing. What it
// cannot repair is a loop that computes A afresh in each trip: every trip uses the same registers,
// whether or not the product of the last trip is done with them.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/order/clock.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim::check {

class ProductRegisterCheck {
 public:
  explicit ProductRegisterCheck(Findings& findings) : findings_(findings) {}

  void launch_started();
  void fenced(const Warp& warp) { warps_[&warp].is_fenced = true; }
  /// `number` is the product's place in its queue.
  void issued(const InFlight& flight, Epoch number);
  void committed(const Warp& warp);
  void waited(const Warp& warp, Epoch up_to);
  void executing(const Warp& warp, const Op& op, LaneMask lanes);
  void warp_exited(const Warp& warp) { warps_.erase(&warp); }

 private:
  /// The operations that have to do with one product's registers, each list in ascending order.
  struct Neighbours {
    std::vector<Pc> make_a;       ///< They compute A for the product that follows in their trip.
    std::vector<Pc> overwrite_a;  ///< They write a register of A, later in the code.
    std::vector<Pc> need_fence;   ///< They make A or an accumulator, or read an accumulator.
  };

  /// The latest issue of an instruction that takes A from registers.
  struct RegisterOperand {
    const Neighbours* neighbours = nullptr;
    std::vector<std::uint32_t> values;
    const Op* remade_by = nullptr;  ///< One of Neighbours::make_a that has run in its flight.
  };

  struct WarpState {
    /// The pending instructions, each with the number of its latest issue.
    std::map<const Op*, Epoch> pending;
    std::map<const Op*, RegisterOperand> operands;
    bool is_fenced = false;      ///< Since the latest commit.
    std::vector<bool> executed;  ///< By operation, since the latest commit. Empty before the first.
  };

  const Neighbours& neighbours_of(const Kernel& kernel, const Op& product);
  void check_fence(WarpState& state, const InFlight& flight);
  void check_operand(WarpState& state, const InFlight& flight);
  void note_operand_write(const Warp& warp, const Op& op, LaneMask lanes, const Op& product,
                          RegisterOperand& operand);
  void check_accumulators(const Warp& warp, const Op& op, LaneMask lanes, const Op& product);

  Findings& findings_;
  std::unordered_map<const Warp*, WarpState> warps_;
  std::unordered_map<const Op*, Neighbours> neighbours_;
};

}  // namespace gpusim::check

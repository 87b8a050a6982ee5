// The registers of an asynchronous matrix product, from the fence before it to the wait after it.
//
// PTX's registers are not the machine's. The assembler removes copies, gives each value that a
// product reads a register of its own, and adds the fences and waits that it finds missing. What it
// cannot repair is a loop that computes A afresh in each trip: every trip uses the same registers,
// whether or not the product of the last trip is done with them.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/order/clock.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim::check {

class ProductRegisterCheck {
 public:
  explicit ProductRegisterCheck(Findings& findings) : findings_(findings) {}

  void fenced(const Warp& warp) { warps_[&warp].is_fenced = true; }
  /// `number` is the product's place in its queue.
  void issued(const InFlight& flight, Epoch number);
  void committed(const Warp& warp);
  void waited(const Warp& warp, Epoch up_to);
  void executing(const Warp& warp, const Op& op, LaneMask lanes);
  void warp_exited(const Warp& warp) { warps_.erase(&warp); }

 private:
  /// What operations have to do with one product's registers.
  struct Neighbours {
    enum Role : std::uint8_t {
      kReadsResult = 1,
      kMakesA = 2,       ///< For the product that follows in its trip of a loop.
      kOverwritesA = 4,  ///< It comes after the product in the code.
    };
    std::vector<std::uint8_t> roles;  ///< By operation.
    std::vector<Pc> need_fence;       ///< They make A or an accumulator, or read an accumulator.
  };

  /// The latest issue of one instruction.
  struct Product {
    const Neighbours* neighbours = nullptr;
    const Op* op = nullptr;
    Epoch number = 0;
    std::vector<std::uint32_t> a;   ///< Empty if A is in shared memory.
    const Op* remade_by = nullptr;  ///< An operation that has made a new A in its flight.
  };

  struct WarpState {
    std::unordered_map<const Op*, Product> products;
    std::vector<Product*> pending;
    bool is_fenced = false;      ///< Since the latest commit.
    std::vector<bool> executed;  ///< By operation, since the latest commit. Empty before the first.
  };

  const Neighbours& neighbours_of(const Kernel& kernel, const Op& product);
  void check_fence(WarpState& state, const InFlight& flight);
  void check_new_a(const InFlight& flight, const Product& last, bool in_flight);

  Findings& findings_;
  std::unordered_map<const Warp*, WarpState> warps_;
  std::unordered_map<const Op*, Neighbours> neighbours_;
};

}  // namespace gpusim::check

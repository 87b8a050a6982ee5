// Bounds for the accesses whose variable the code does not tell: through a pointer that was
// selected, kept on the stack or passed to a function.
//
// Each lane's pointer carries the variable that it came from. Its value could not say that, since
// the end of one array is the start of the next. Only operations with Traits::follows_pointer are
// looked at, and most optimised kernels have none.
#pragma once

#include <array>
#include <unordered_map>

#include "sim/analysis/check/rules/bounds_check.h"
#include "sim/core/machine/observer.h"

namespace gpusim::check {

/// Its events are those of Observer.
class PointerCheck {
 public:
  explicit PointerCheck(Findings& findings) : findings_(findings) {}

  void cluster_started(const Cluster& cluster);
  void warp_exited(const Warp& warp);
  /// These two are for operations with Traits::follows_pointer.
  void executing(const Warp& warp, const Op& op, LaneMask lanes);
  void accessed(const Warp& warp, const Op& op, const Request& request, const Access& access);
  void handed_over(const Warp& warp, unsigned lane, const Handover& handover);

 private:
  static constexpr unsigned kLanes = 32;  // Only PTX names its variables.
  using Row = std::array<Pointee, kLanes>;

  struct Stored {
    std::uint64_t value = 0;  ///< If memory holds another, a narrower store has replaced it.
    Pointee pointee;
  };

  struct Pointers {
    std::unordered_map<RegisterNumber, Row> registers;
    std::unordered_map<std::uint64_t, Stored> stack;  ///< By local address and lane.
  };

  static void move_through_stack(Pointers& pointers, const Warp& warp, const Op& op,
                                 const Request& request, const Access& access);

  Findings& findings_;
  std::unordered_map<const Warp*, Pointers> warps_;
  bool watches_ = false;
};

}  // namespace gpusim::check

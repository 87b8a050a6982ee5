// The machine stops an access that leaves its allocation. This finds the ones that leave the view
// which a tensor argument has of one, or that land in another tensor.
#pragma once

#include <vector>

#include "sim/analysis/check/access/footprint.h"
#include "sim/analysis/check/findings/findings.h"
#include "sim/core/machine/launch_context.h"
#include "sim/core/machine/tensor_arguments.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim::check {

class ViewCheck {
 public:
  /// The launch must have LaunchConfig::tensors.
  ViewCheck(const LaunchContext& launch, Findings& findings);

  /// For global memory.
  void accessed(const Warp& warp, const Op& op, const Request& request, const Access& access) {
    if (whole_homes_[warp.kernel().pc_of(op)] != access.allocation)
      check_lanes(warp, op, request, access);
  }
  void issued(const InFlight& flight);

 private:
  struct Bound {
    const TensorArguments::Tensor* tensor;
    const Allocation* allocation;
  };
  /// The tensor that some bytes are measured against, if they are not its own.
  struct Stray {
    const Bound* bound = nullptr;
    bool is_in_hole = false;
  };

  Stray find_stray(const Bound* source, const Allocation& allocation, Hull bytes) const;
  void check_lanes(const Warp& warp, const Op& op, const Request& request, const Access& access);
  void report(const Warp& warp, const Op& op, unsigned lane, bool writes, Hull bytes, Stray stray);

  const TensorArguments& arguments_;
  Findings& findings_;
  std::vector<Bound> bounds_;
  // By operation: the tensor that its address comes from, and its allocation if it is all of that.
  std::vector<const Bound*> sources_;
  std::vector<const Allocation*> whole_homes_;
};

}  // namespace gpusim::check

#include "sim/analysis/check/rules/accumulator_check.h"

#include <algorithm>

#include "sim/core/machine/generated.h"
#include "sim/core/machine/warp.h"

namespace gpusim::check {
namespace {

constexpr Rule kAccumulatorBeforeWait{"accumulator-before-wait", FindingKind::kAsyncHazard,
                                      Severity::kWarning};

bool reads_result_of(const Kernel& kernel, const Op& op, const Op& product) {
  const std::span<const RegisterUse> uses = kernel.uses_of(op);
  const std::span<const RegisterUse> made = kernel.uses_of(product);
  for (std::size_t i = 0; i < uses.size(); ++i) {
    // An operand that is also written belongs to the next product, which may follow at once.
    if (!uses[i].reads || uses[i].writes || uses[i].bits != 32) continue;
    const auto found =
        std::find(product.slots, product.slots + made.size(), op.slots[i]) - product.slots;
    if (found < std::ssize(made) && made[found].writes) return true;
  }
  return false;
}

}  // namespace

void AccumulatorCheck::issued(const InFlight& flight, Epoch number) {
  pending_[flight.warp][flight.op] = number;
  flight.warp->watch();
}

void AccumulatorCheck::waited(const Warp& warp, Epoch up_to) {
  auto& products = pending_[&warp];
  for (auto product = products.begin(); product != products.end();) {
    product = product->second <= up_to ? products.erase(product) : std::next(product);
  }
}

void AccumulatorCheck::executing(const Warp& warp, const Op& op, LaneMask lanes) {
  const Kernel& kernel = warp.kernel();
  const auto products = pending_.find(&warp);
  // A plain move is no use of the result: compilers copy accumulators freely, and the assembler
  // removes those copies. It cannot remove a move that takes one apart.
  if (products == pending_.end() ||
      (kernel.traits_of(op).effect == Effect::kMovesBits && kernel.uses_of(op).size() == 2))
    return;
  for (const auto& product : products->second) {
    if (!reads_result_of(kernel, op, *product.first)) continue;
    // Generated code reads it for a launch's `show`, and has no line to point at.
    const bool shown = is_generated(kernel, op);
    return findings_.add(
        kAccumulatorBeforeWait, kernel, shown ? *product.first : op, *product.first,
        [&](Finding& finding) {
          finding.message = "a wgmma's accumulator is read before its group has been waited for";
          finding.sites = {warp.site(op, lanes, "this read"),
                           warp.site(*product.first, lanes, "the wgmma")};
          if (shown) finding.sites = {warp.site(*product.first, lanes, "its result is shown")};
          finding.help =
              "commit and wgmma.wait_group first; otherwise the assembler inserts waits of its "
              "own, and the products no longer overlap";
        });
  }
}

}  // namespace gpusim::check

// What is known of suspect words as numbers. Marks alone see neither that `(a + x) - x` is sound,
// nor that `table[min(x, 15)]` is in bounds.
//
// Terms: imagine a second run, in which each suspect word is greater by a random amount. Sums and
// copies work out their result in that run too, and one that is the same in both is sound. Any
// other operation's result gets a random amount of its own.
//
// Ranges: an operation that may lead to an index is rehearsed with values from all over
// its inputs' ranges, and its result keeps the least and the greatest.
#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "sim/analysis/check/values/rehearsal.h"

namespace gpusim::check {

/// The values that one lane of an operand could have, as signed numbers of the operand's width.
struct Range {
  std::int64_t value = 0;
  std::int64_t low = 0;
  std::int64_t high = 0;
};

/// `operand` has its values, suspect bits and facts.
Range range_of(const RegisterUse& use, const Rehearsal::Operand& operand, unsigned lane,
               unsigned width);

class Numbers {
 public:
  Numbers(const Kernel& kernel, Rehearsal& rehearsal) : kernel_(kernel), rehearsal_(rehearsal) {}

  /// Call it after Rehearsal::vary(), with the same arguments. Fills in the `found` facts of the
  /// results in `lanes`, and takes sound words out of `changed`.
  void derive(const Warp& warp, const Op& op, LaneMask handler_lanes, LaneMask lanes,
              std::span<Rehearsal::Operand> operands);

 private:
  class Experiment;

  bool may_lead_to_lookup(RegisterNumber number);

  const Kernel& kernel_;
  Rehearsal& rehearsal_;
  /// For an operation and its suspect operands, the results that are sums or copies of them. Both
  /// are masks.
  std::map<std::pair<const Op*, std::uint32_t>, std::uint32_t> sums_;
  std::vector<bool> leads_to_lookup_;  // By register.
};

}  // namespace gpusim::check

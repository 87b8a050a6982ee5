// The comparison operators, as the outcomes that each accepts.
#pragma once

#include <type_traits>

#include "sim/isa/ptx/instructions/arithmetic/predicate.h"

namespace gpusim::ptx::arithmetic {

class Relation {
 public:
  /// From .lt, .geu and the like. `floats` says whether the operands can be unordered.
  Relation(const Decoder& in, bool floats);

  /// All ones if the relation holds, else zero.
  template <class T>
  U32 test(T a, T b) const {
    U32 found = (all_ones_if(a < b) & less_) | (all_ones_if(b < a) & greater_);
    if constexpr (std::is_floating_point_v<T>) found |= all_ones_if(a == b) & equal_;
    return found ^ otherwise_;
  }

  U32 otherwise() const { return otherwise_; }
  bool tests_less() const { return less_ != 0; }
  bool tests_greater() const { return greater_ != 0; }

 private:
  // The answer when no test finds anything: for unordered floats, or for equal integers. The
  // others are all ones where that outcome's answer differs from it.
  U32 otherwise_;
  U32 less_;
  U32 equal_;
  U32 greater_;
};

}  // namespace gpusim::ptx::arithmetic

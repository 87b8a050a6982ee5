// What the scalar and the SIMD video instructions share.
#pragma once

#include <cstdlib>

#include "sim/isa/ptx/instructions/arithmetic/integer.h"
#include "sim/isa/ptx/instructions/arithmetic/relation.h"

namespace gpusim::ptx::arithmetic {

enum class VideoOperation : std::uint8_t {
  kAdd,
  kSubtract,
  kAverage,
  kDistance,
  kMinimum,
  kMaximum,
  kShiftLeft,
  kShiftRight,
  kCompare,
};

/// The first stage of an instruction, on operands that are already extended.
class VideoStage {
 public:
  VideoStage(const Decoder& in, VideoOperation operation)
      : relation_(in, false), operation_(operation), wraps_(in.has("wrap")) {}

  VideoOperation operation() const { return operation_; }

  S64 operator()(S64 a, S64 b) const {
    const S64 amount = wraps_ ? b & 31 : std::min<S64>(b, 32);
    switch (operation_) {
      case VideoOperation::kAdd:
        return a + b;
      case VideoOperation::kSubtract:
        return a - b;
      case VideoOperation::kAverage:
        return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
      case VideoOperation::kDistance:
        return std::abs(a - b);
      case VideoOperation::kMinimum:
        return std::min(a, b);
      case VideoOperation::kMaximum:
        return std::max(a, b);
      case VideoOperation::kShiftLeft:
        return a << amount;
      case VideoOperation::kShiftRight:
        return a >> amount;
      case VideoOperation::kCompare:
        break;
    }
    return relation_.test(a, b) & 1;
  }

 private:
  Relation relation_;
  VideoOperation operation_;
  bool wraps_;
};

/// Which of d, a and b are signed. A comparison has no type for d, which then takes a's.
struct VideoSigns {
  VideoSigns(const Decoder& in, VideoOperation operation) {
    const unsigned first_source = operation == VideoOperation::kCompare ? 0 : 1;
    d = is_signed(in.type(0));
    a = is_signed(in.type(first_source));
    b = is_signed(in.type(first_source + 1));
  }
  bool d;
  bool a;
  bool b;
};

}  // namespace gpusim::ptx::arithmetic

#include "sim/isa/ptx/instructions/arithmetic/relation.h"

namespace gpusim::ptx::arithmetic {
namespace {

enum Outcome : U32 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

U32 accepted_outcomes(const Decoder& in) {
  return in.choose<U32>({
      {"eq", kEqual},
      {"ne", kLess | kGreater},
      {"lt", kLess},
      {"lo", kLess},
      {"le", kLess | kEqual},
      {"ls", kLess | kEqual},
      {"gt", kGreater},
      {"hi", kGreater},
      {"ge", kGreater | kEqual},
      {"hs", kGreater | kEqual},
      {"equ", kUnordered | kEqual},
      {"neu", kUnordered | kLess | kGreater},
      {"ltu", kUnordered | kLess},
      {"leu", kUnordered | kLess | kEqual},
      {"gtu", kUnordered | kGreater},
      {"geu", kUnordered | kGreater | kEqual},
      {"num", kLess | kEqual | kGreater},
      {"nan", kUnordered},
  });
}

}  // namespace

Relation::Relation(const Decoder& in, bool floats) {
  const U32 accepted = accepted_outcomes(in);
  const auto answer = [&](Outcome outcome) { return all_ones_if((accepted & outcome) != 0); };
  otherwise_ = answer(floats ? kUnordered : kEqual);
  less_ = answer(kLess) ^ otherwise_;
  equal_ = answer(kEqual) ^ otherwise_;
  greater_ = answer(kGreater) ^ otherwise_;
}

}  // namespace gpusim::ptx::arithmetic

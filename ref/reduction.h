// What atom, red and the reducing copies do to one element. Vectors and packed types are so many
// elements, each on its own.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ref/types.h"

namespace gpusim::ref {

enum class Op { kAdd, kMin, kMax, kInc, kDec, kAnd, kOr, kXor, kExch, kCas };

/// What does the arithmetic. They differ in subnormal f32 values and in f64 NaNs.
enum class Unit { kGlobalAtomic, kSharedAtomic, kCopy, kFlushingCopy };

struct Reduction {
  Op op = Op::kAdd;
  Type type;
  Unit unit = Unit::kCopy;
};

/// What replaces `old` in memory. Only cas has a `swap`.
Word reduce(const Reduction& reduction, Word old, Word operand, Word swap = 0);

/// One thread's atom or red on an element.
struct Update {
  Word operand = 0;
  Word swap = 0;
  std::optional<Word> returned;  ///< By atom.
};

/// Whether the updates, one at a time in some order, take an element from `before` to `after` and
/// return what they did. PTX promises no particular order.
bool is_serializable(const Reduction& reduction, Word before, const std::vector<Update>& updates,
                     Word after);

/// The same for any operation: `step` says what an update makes of a value.
using Step = std::function<Word(Word, const Update&)>;
bool is_serializable(const Step& step, bool in_any_order, Word before,
                     const std::vector<Update>& updates, Word after);

/// Whether every order of any updates leaves the same value.
bool commutes(Op op, Type type);

}  // namespace gpusim::ref

#include "ref/reduction.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace gpusim::ref {
namespace {

bool is_nan(Type type, Word value) { return std::isnan(to_number(type, value)); }

Word canonical_nan(Type type) { return type.sign_bit() - 1; }

Word flush_subnormal(Word f32) {
  const bool exponent_is_zero = (f32 & 0x7F800000) == 0;
  return exponent_is_zero ? f32 & kF32.sign_bit() : f32;
}

Word nan_of_f64_sum(Unit unit, Word old, Word operand) {
  constexpr Word kQuiet = Word{1} << 51;
  constexpr Word kInfinityLessInfinity = 0xFFF8000000000000;
  if (!is_nan(kF64, old) && !is_nan(kF64, operand)) return kInfinityLessInfinity;
  if (unit == Unit::kSharedAtomic) return (is_nan(kF64, old) ? old : operand) | kQuiet;
  return is_nan(kF64, operand) ? operand : old;
}

/// Rounding a sum twice is harmless, since each format is over twice as precise as the next.
Word add_floats(Type type, Unit unit, Word old, Word operand) {
  const bool flushes = type == kF32 && (unit == Unit::kGlobalAtomic || unit == Unit::kFlushingCopy);
  const auto flushed = [&](Word value) { return flushes ? flush_subnormal(value) : value; };
  const double sum = to_number(type, flushed(old)) + to_number(type, flushed(operand));
  if (!std::isnan(sum)) return flushed(from_number(type, sum));
  return type == kF64 ? nan_of_f64_sum(unit, old, operand) : canonical_nan(type);
}

bool is_less(Type type, Word a, Word b) {
  if (type.is_signed()) return (a ^ type.sign_bit()) < (b ^ type.sign_bit());
  if (!type.is_float()) return a < b;
  const bool minus_zero_and_zero = a == type.sign_bit() && b == 0;
  return minus_zero_and_zero || to_number(type, a) < to_number(type, b);
}

Word min_or_max(Op op, Type type, Word a, Word b) {
  if (is_nan(type, a)) return is_nan(type, b) ? canonical_nan(type) : b;
  if (is_nan(type, b)) return a;
  return is_less(type, a, b) == (op == Op::kMin) ? a : b;
}

/// An update that returns is an edge from the value that it found to the one that it left. An order
/// is a walk over every edge once, which exists if the edges balance and all can be reached.
bool has_walk(const Step& step, Word before, const std::vector<Update>& updates, Word after) {
  std::multimap<Word, Word> edges;
  std::map<Word, int> surplus{{before, 1}};
  --surplus[after];
  for (const Update& update : updates) {
    const Word found = update.returned.value_or(0);
    const Word left = step(found, update);
    edges.emplace(found, left);
    --surplus[found];
    ++surplus[left];
  }
  for (std::vector<Word> reached{before}; !reached.empty();) {
    const auto edge = edges.extract(reached.back());
    if (edge.empty()) {
      reached.pop_back();
    } else {
      reached.push_back(edge.mapped());
    }
  }
  return edges.empty() && std::all_of(surplus.begin(), surplus.end(),
                                      [](const auto& value) { return value.second == 0; });
}

}  // namespace

Word reduce(const Reduction& reduction, Word old, Word operand, Word swap) {
  const auto& [op, type, unit] = reduction;
  switch (op) {
    case Op::kAdd:
      return type.is_float() ? add_floats(type, unit, old, operand)
                             : (old + operand) & type.all_ones();
    case Op::kMin:
    case Op::kMax:
      return min_or_max(op, type, old, operand);
    case Op::kInc:
      return old >= operand ? 0 : old + 1;
    case Op::kDec:
      return old == 0 || old > operand ? operand : old - 1;
    case Op::kAnd:
      return old & operand;
    case Op::kOr:
      return old | operand;
    case Op::kXor:
      return old ^ operand;
    case Op::kCas:
      return old == operand ? swap : old;
    case Op::kExch:
      break;
  }
  return operand;
}

bool commutes(Op op, Type type) {
  return !type.is_float() && op != Op::kInc && op != Op::kDec && op != Op::kExch && op != Op::kCas;
}

bool is_serializable(const Reduction& reduction, Word before, const std::vector<Update>& updates,
                     Word after) {
  const auto step = [&](Word old, const Update& update) {
    return reduce(reduction, old, update.operand, update.swap);
  };
  return is_serializable(step, commutes(reduction.op, reduction.type), before, updates, after);
}

bool is_serializable(const Step& step, bool in_any_order, Word before,
                     const std::vector<Update>& updates, Word after) {
  if (updates.empty()) return before == after;
  if (updates[0].returned) return has_walk(step, before, updates, after);
  for (std::size_t first = 0; first < updates.size(); ++first) {
    const Word next = step(before, updates[first]);
    std::vector<Update> rest = updates;
    rest.erase(rest.begin() + first);
    if (is_serializable(step, in_any_order, next, rest, after)) return true;
    if (in_any_order) break;
  }
  return false;
}

}  // namespace gpusim::ref

// Comparisons and class tests. A relation is the set of the outcomes in which it holds.
#include <cmath>
#include <string>

#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/lane_table.h"

namespace gpusim::amd {
namespace {

using namespace alu;

/// Bit 0 of a name's index is "less", bit 1 "equal", bit 2 "greater" and bit 3 "unordered".
constexpr std::array<const char*, 8> kIntegerRelations{"f",  "lt", "eq", "le",
                                                       "gt", "ne", "ge", "t"};
constexpr std::array<const char*, 16> kRealRelations{"f",   "lt",  "eq",  "le",  "gt",  "lg",
                                                     "ge",  "o",   "u",   "nge", "nlg", "ngt",
                                                     "nle", "neq", "nlt", "tru"};

template <class T>
U64 holds(unsigned relation, T a, T b) {
  const bool is_unordered = std::is_floating_point_v<T> && std::isunordered(a, b);
  const unsigned outcome =
      unsigned{a < b} | unsigned{a == b} << 1 | unsigned{a > b} << 2 | unsigned{is_unordered} << 3;
  return (relation & outcome) != 0 ? 1 : 0;
}

/// Its bit in the mask: the NaNs, then from minus infinity up to infinity.
unsigned class_of(numeric::FloatFormat format, U64 bits) {
  if (format.is_nan(bits)) return (bits & format.min_normal() / 2) != 0 ? 1 : 0;
  const U64 magnitude = format.magnitude(bits);
  const unsigned size =
      (magnitude != 0) + (magnitude >= format.min_normal()) + (magnitude == format.infinity());
  return format.is_negative(bits) ? 5 - size : 6 + size;
}

void add(Table& table, const std::string& name, std::initializer_list<Type> types, Shape shape,
         unsigned options, LaneFunction function, unsigned relation) {
  // Such a relation holds for both of less and greater, or for neither.
  if ((relation & 1) == (relation >> 2 & 1)) options |= kTestsEquality;
  table.add("v_cmp_" + name, types, shape, options, function, relation);
  table.add("v_cmpx_" + name, types, shape, options | kWritesExec, function, relation);
}

void add_relations(Table& table) {
  constexpr Shape kPair{{}, kEach, kEach};
  const auto of_signed = often_signed([](Lane x) { return holds(x.table, x.sa(), x.sb()); });
  const auto of_unsigned = often_unsigned([](Lane x) { return holds(x.table, x.a, x.b); });
  const auto of_reals = often_f32([](Lane x) { return holds(x.table, x.fa(), x.fb()); });
  for (unsigned i = 0; i < kIntegerRelations.size(); ++i) {
    const std::string name = std::string(kIntegerRelations[i]) + "_#";
    const unsigned options = i % 7 == 0 ? unsigned{kOnGfx9} : 0;
    add(table, name, {kI16, kI32, kI64}, kPair, options, of_signed, i);
    add(table, name, {kU16, kU32, kU64}, kPair, options, of_unsigned, i);
  }
  for (unsigned i = 0; i < kRealRelations.size(); ++i) {
    const std::string name = std::string(kRealRelations[i]) + "_#";
    const bool is_constant = i % 15 == 0;
    add(table, name, {kF16, kF32, kF64}, kPair, is_constant ? unsigned{kOnGfx9} : 0, of_reals, i);
    if (!is_constant)
      table.add("s_cmp_" + name, {kF16, kF32}, kPair, kScalar | kOn1250, of_reals, i);
  }
}

}  // namespace

Forms vector_compare_forms() {
  Table table;
  add_relations(table);
  // As bits, since no denormal is flushed.
  const auto in_class = [](Lane x) { return x.b >> class_of(x.format, x.a) & 1; };
  for (const Type real : {kF16, kF32, kF64}) {
    add(table, "class_f%", {{real.bits, Type::kUnsigned, real.format}},
        {{}, kEach, real == kF16 ? kU16 : kU32}, kTakesSigns, in_class, 0);
  }
  return std::move(table.forms);
}

}  // namespace gpusim::amd

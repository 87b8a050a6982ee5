// The rows of the vector ALU's tables. A row has names, operand types, options and one lane's work:
//
//   table.add("v_add3_u32", {kU32, kU32, kU32, kU32}, 0, [](Lane x) { return x.a + x.b + x.c; });
//
// Its operands' modifiers follow from its types: see lane_plan.h.
#pragma once

#include <initializer_list>
#include <string_view>

#include "sim/isa/amd/form.h"
#include "sim/isa/amd/instructions/lane_plan.h"

namespace gpusim::amd::alu {

/// Without a result `d`, the function gives each lane's flag.
struct Shape {
  Type d;
  Type a;
  Type b;
  Type c;
};

/// In a shape, each of the types for which a row is added.
inline constexpr Type kEach{255};
inline constexpr Shape kUnary{kEach, kEach};
inline constexpr Shape kBinary{kEach, kEach, kEach};
inline constexpr Shape kTernary{kEach, kEach, kEach, kEach};

enum Option : unsigned {
  kNotOn942 = kGfx942,
  kNotOn950 = kGfx950,
  kNotOn1250 = kGfx1250,
  kOnGfx9 = kNotOn1250,
  kOn950 = kNotOn942 | kNotOn1250,
  kOn1250 = kNotOn942 | kNotOn950,

  kMoves = 1 << 3,        ///< See Effect::kMovesBits.
  kAccumulates = 1 << 4,  ///< The last source is the destination.
  kReadsFlags = 1 << 5,   ///< From the last operand, or else VCC.
  kWritesFlags = 1 << 6,  ///< To the operand after the destination.
  kWritesExec = 1 << 7,   ///< With the flags.
  kMayClamp = 1 << 8,     ///< The function's integer is exact, so `clamp` can saturate it.
  kSaturates = 1 << 9,    ///< As if it had `clamp`.
  kTakesSigns = 1 << 10,  ///< Its integers may be floats, and take `-` and `|x|`.
  kFlushesF32 = 1 << 11,  ///< Denormals, whatever MODE says.
  kKeepsDenormals = 1 << 12,
  kHasTruthTable = 1 << 13,  ///< In the modifier bitop3.
  kScalar = 1 << 14,         ///< It runs once, into a scalar register; a comparison into SCC.

  kScalarOn1250 = kScalar | kOn1250,

  // Where the elements lie.
  kPacked = 1 << 15,          ///< Every operand has two.
  kJoins = 1 << 16,           ///< The result has two, made from the first two operands as `a`.
  kSplits = 1 << 17,          ///< The result has two, made from two in the first operand.
  kMixed = 1 << 18,           ///< op_sel_hi says which sources have this 16-bit type, and not f32.
  kHighHalf = 1 << 19,        ///< Of the destination.
  kClearsHighHalf = 1 << 20,  ///< Although it has three sources.
  kFromPairs = 1 << 21,       ///< With kJoins: op_sel picks each from a pair of registers.
  kHasSignedness = 1 << 22,   ///< neg_lo puts kSignedA and kSignedB into the table.
  kSelectsByte = 1 << 23,     ///< op_sel's bits 1:0 pick a source's byte, and 3:2 the result's.
  kRectifies = 1 << 24,       ///< `clamp` raises a negative result to zero.
  kSaturatesInfinity = 1 << 25,  ///< Where MODE saturates overflows.
  kTestsEquality = 1 << 26,
};

/// As in a mnemonic.
std::string name_of(Type type);

inline constexpr unsigned kSignedA = 256;
inline constexpr unsigned kSignedB = 512;

struct Row {
  Shape shape;
  unsigned options;
  LaneFunction function;
  unsigned table;
};

void decode_row(Decoder& in, const Row& row);

class Table {
 public:
  void add(std::string_view names, Shape shape, unsigned options, LaneFunction function,
           unsigned table = 0);
  /// A row for each type. In `names`, # becomes its name, such as "i16", and % its size.
  void add(std::string_view names, std::initializer_list<Type> types, Shape shape, unsigned options,
           LaneFunction function, unsigned table = 0);

  Forms forms;
};

}  // namespace gpusim::amd::alu

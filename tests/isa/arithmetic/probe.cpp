#include "tests/isa/arithmetic/probe.h"

#include <array>
#include <cmath>

#include "sim/core/base/splitmix.h"
#include "sim/core/numeric/float_format.h"

namespace gpusim::probe {
namespace {

using namespace numeric;
using U64 = std::uint64_t;

constexpr unsigned kPositions = 4;

/// The random choices for one cell of the table.
class Cell {
 public:
  Cell(unsigned position, unsigned row) : position_(position), row_(row) {}

  U64 bits() { return splitmix64(row_ * kPositions + position_, draws_++); }
  U64 below(U64 limit) { return bits() % limit; }
  /// The same for a whole row, so that its operands are often alike.
  U64 style(U64 styles) const { return splitmix64(~U64{0}, row_) % styles; }

  /// In the first count * count rows, columns a and b go through all pairs.
  bool pairs_up(U64 count) const { return row_ < count * count; }
  U64 edge(U64 count) {
    if (!pairs_up(count) || position_ > 1) return below(count);
    return position_ == 0 ? row_ % count : row_ / count;
  }
  unsigned position() const { return position_; }

 private:
  unsigned position_;
  unsigned row_;
  unsigned draws_ = 0;
};

/// The low bits are often all zeros or all ones, which makes for ties and near ties.
U64 fraction(FloatFormat format, Cell& cell) {
  const U64 tail = (U64{1} << cell.below(format.fraction_bits + 1)) - 1;
  const U64 bits = cell.bits() % format.min_normal();
  return cell.below(3) == 0 ? bits | tail : bits & ~tail;
}

double near_a_narrower_limit(Cell& cell) {
  const FloatFormat format = std::array{kE4m3, kE5m2, kF16, kBf16, kTf32, kF32}[cell.below(6)];
  const U64 limit = std::array{U64{1}, format.min_normal(), format.max_finite()}[cell.below(3)];
  const double nudge = std::ldexp(1, -1 - static_cast<int>(cell.below(format.fraction_bits + 5)));
  return widen(format, limit) * (cell.below(2) == 0 ? 1 + nudge : 1 - nudge);
}

U64 float_value(FloatFormat format, Cell cell) {
  const U64 unit = format.min_normal();
  const U64 one = format.one();
  const U64 signalling = format.infinity() + 1 + cell.position() * (unit / 16);
  const std::array<U64, 21> edges{0,
                                  1,
                                  unit - 1,
                                  unit,
                                  unit + 1,
                                  one - unit,
                                  one - 2,
                                  one - 1,
                                  one,
                                  one + 1,
                                  narrow(format, 1.5),
                                  narrow(format, 2),
                                  narrow(format, 2.5),
                                  narrow(format, 0x1p31),
                                  narrow(format, 0x1p63),
                                  format.max_finite(),
                                  format.infinity(),
                                  signalling,
                                  signalling + unit / 2,
                                  format.nan(),
                                  format.nan() - 8};
  if (cell.pairs_up(2 * edges.size()) || cell.style(8) == 0) {
    const U64 index = cell.edge(2 * edges.size());
    return edges[index / 2] | index % 2 * format.sign_bit();
  }
  const U64 sign = cell.below(2) * format.sign_bit();
  const U64 near_one = one + fraction(format, cell);
  switch (cell.style(8)) {
    case 1:
      return sign | format.magnitude(cell.bits());
    case 2:
      return sign | narrow(format, near_a_narrower_limit(cell));
    case 3:
      return sign |
             (cell.position() == 1 ? near_one - unit : near_one - one + cell.below(3) * unit);
    case 4:
    case 5:
      return sign | (near_one + cell.below(8) * unit - 3 * unit);
    default:
      return sign | format.magnitude(near_one + cell.below(96) * unit - 30 * unit);
  }
}

U64 integer_value(unsigned width, Cell cell) {
  const U64 mask = ~U64{0} >> (64 - width);
  const std::array<U64, 22> edges{
      0,  1,   2,   7,   8,   15,     16,     31,     32,         33,       63,
      64, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFFFF, 0x80808080, mask / 2, mask / 2 - 1};
  if (cell.pairs_up(2 * edges.size())) {
    const U64 index = cell.edge(2 * edges.size());
    return (index % 2 == 0 ? edges[index / 2] : ~edges[index / 2]) & mask;
  }
  U64 value = cell.bits() & mask;
  if (cell.style(3) > 0) value >>= cell.below(width);
  if (cell.style(3) > 1) value <<= cell.below(width);
  return (cell.below(2) == 0 ? value : ~value) & mask;
}

U64 half_pair(FloatFormat format, unsigned position, unsigned row) {
  return float_value(format, {position, row}) | float_value(format, {position, kRows - 1 - row})
                                                    << 16;
}

struct Kind {
  std::string_view name;
  unsigned bits;
  U64 (*value)(unsigned position, unsigned row);
};

constexpr std::array<Kind, 10> kKinds{{
    {"f16", 16,
     [](unsigned at, unsigned row) {
       return float_value(kF16, {at, row});
     }},
    {"bf16", 16,
     [](unsigned at, unsigned row) {
       return float_value(kBf16, {at, row});
     }},
    {"f16x2", 32, [](unsigned at, unsigned row) { return half_pair(kF16, at, row); }},
    {"bf16x2", 32, [](unsigned at, unsigned row) { return half_pair(kBf16, at, row); }},
    {"f32", 32,
     [](unsigned at, unsigned row) {
       return float_value(kF32, {at, row});
     }},
    {"f64", 64,
     [](unsigned at, unsigned row) {
       return float_value(kF64, {at, row});
     }},
    {"i16", 16,
     [](unsigned at, unsigned row) {
       return integer_value(16, {at, row});
     }},
    {"i32", 32,
     [](unsigned at, unsigned row) {
       return integer_value(32, {at, row});
     }},
    {"i64", 64,
     [](unsigned at, unsigned row) {
       return integer_value(64, {at, row});
     }},
    {"n32", 32,
     [](unsigned at, unsigned row) {
       return row % 8 == 0 ? integer_value(32, {at, row})
                           : Cell(at, kRows + row).below(row % 2 == 0 ? 70 : 34);
     }},
}};

constexpr unsigned kColumns = kKinds.size() * kPositions;

std::string source_of(unsigned column) {
  return std::string{'%', static_cast<char>('a' + column % kPositions), '_'}.append(
      kKinds[column / kPositions].name);
}

bool mentions(std::string_view line, const std::string& source) {
  const std::size_t at = line.find(source);
  return at != std::string_view::npos && line.substr(at + source.size(), 1) != "x";
}

constexpr std::string_view kPrologue = R"(.version 8.8
.target sm_90a
.address_size 64
.visible .entry probe(.param .u64 table, .param .u64 results) {
.reg .b16 %r16;
.reg .b32 %r32, %t, %row;
.reg .b64 %r64, %at, %part;
.reg .pred %p, %q, %u;
mov.u32 %t, %ctaid.x;
mov.u32 %r32, %ntid.x;
mov.u32 %row, %tid.x;
mad.lo.u32 %row, %t, %r32, %row;
mul.lo.u32 %t, %row, 0x9E3779B9;
setp.lt.s32 %u, %t, 0;
mov.b16 %r16, 0;
mov.b32 %r32, 0;
mov.b64 %r64, 0;
mov.pred %p, 0;
mov.pred %q, 0;
ld.param.u64 %at, [table];
mad.wide.u32 %at, %row, 8, %at;
)";

constexpr std::string_view kEpilogue = R"(
cvt.u64.u16 %part, %r16;
xor.b64 %r64, %r64, %part;
cvt.u64.u32 %part, %r32;
xor.b64 %r64, %r64, %part;
@%p xor.b64 %r64, %r64, 0x4000000000000000;
@%q xor.b64 %r64, %r64, 0x8000000000000000;
ld.param.u64 %at, [results];
mad.wide.u32 %at, %row, 8, %at;
st.global.u64 [%at], %r64;
ret;
}
)";

}  // namespace

const std::vector<U64>& operand_table() {
  static const std::vector<U64> all_columns = [] {
    std::vector<U64> table;
    for (unsigned cell = 0; cell < kColumns * kRows; ++cell) {
      const unsigned column = cell / kRows;
      table.push_back(kKinds[column / kPositions].value(column % kPositions, cell % kRows));
    }
    return table;
  }();
  return all_columns;
}

U64 operand(std::string_view source, unsigned row) {
  unsigned column = 0;
  while (column < kColumns && source_of(column) != source) ++column;
  return operand_table().at(column * kRows + row);
}

std::string module_for(std::string_view line) {
  std::string text(kPrologue);
  for (unsigned column = 0; column < kColumns; ++column) {
    const std::string source = source_of(column);
    if (!mentions(line, source)) continue;
    const std::string typed =
        ".b" + std::to_string(kKinds[column / kPositions].bits) + " " + source;
    text.append(".reg ").append(typed).append(";\nld.global").append(typed);
    text.append(", [%at+").append(std::to_string(column * kRows * sizeof(U64))).append("];\n");
  }
  return text.append(line).append(kEpilogue);
}

}  // namespace gpusim::probe

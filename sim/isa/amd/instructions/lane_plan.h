// How the vector ALU runs an instruction. Shared loops gather its sources into columns, with all
// their modifiers; the instruction's own function maps the columns; and shared loops store the
// result. So `v_add_f16 v0.h, -v1.l, s2` is planned as
//
//   a = bits 0-15 of v1, negated, as a double;  b = bits 0-15 of s2, as a double;
//   bits 16-31 of v0 = a + b, rounded to f16.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "sim/core/numeric/float_format.h"
#include "sim/isa/amd/registers.h"

namespace gpusim::amd::alu {

using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

struct Type {
  enum Kind : std::uint8_t {
    kUnsigned,
    kSigned,
    kReal,
    /// gfx942's 8-bit floats: the bias is one more, and the only NaN takes the place of -0.
    kRealWithOneZero,
    kFiniteReal  ///< Every code is a number.
  };

  std::uint8_t bits = 0;  ///< 0 for an operand that is not there.
  Kind kind = kUnsigned;
  numeric::FloatFormat format;

  constexpr bool operator==(const Type&) const = default;
  constexpr bool is_real() const { return kind >= kReal; }
  constexpr unsigned dwords() const { return bits > 32 ? 2 : 1; }
  constexpr U64 sign_bit() const { return U64{1} << (bits - 1); }
};

inline constexpr Type kU8{8}, kU16{16}, kU24{24}, kU32{32}, kU64{64};
inline constexpr Type kI16{16, Type::kSigned}, kI24{24, Type::kSigned}, kI32{32, Type::kSigned},
    kI64{64, Type::kSigned};
inline constexpr Type kFp8{8, Type::kReal, numeric::kE4m3}, kBf8{8, Type::kReal, numeric::kE5m2},
    kF16{16, Type::kReal, numeric::kF16}, kBf16{16, Type::kReal, numeric::kBf16},
    kF32{32, Type::kReal, numeric::kF32}, kF64{64, Type::kReal, numeric::kF64};

inline constexpr Type kFp4{4, Type::kFiniteReal, {2, 1}}, kFp6{6, Type::kFiniteReal, {2, 3}},
    kBf6{6, Type::kFiniteReal, {3, 2}};

/// What is the same for every lane.
struct Context {
  LaneMask flags = 0;  ///< The carries or the selectors.
  Mode mode;
  numeric::FloatFormat format;  ///< Of the first source.
  unsigned table = 0;           ///< A truth table, or whatever else the form passes on.
};

/// One lane's sources. Integers are extended to 64 bits, and floats of every size are doubles.
struct Lane : Context {
  U64 a;
  U64 b;
  U64 c;
  unsigned index;
  U64& flag_out;

  S64 sa() const { return a; }
  S64 sb() const { return b; }
  S64 sc() const { return c; }
  double fa() const { return std::bit_cast<double>(a); }
  double fb() const { return std::bit_cast<double>(b); }
  double fc() const { return std::bit_cast<double>(c); }
  U64 flag() const { return flags >> index & 1; }
};

using Column = std::array<U64, kMaxLanes>;

struct Columns {
  std::array<Column, 3> sources;
  Column flags_out;
};

/// Made from a lambda that takes a Lane, and returns an integer or a double.
class LaneFunction {
 public:
  template <class Lambda>
  LaneFunction(Lambda /*lambda*/) : map_(map<Lambda>) {}  // NOLINT(google-explicit-constructor)

  void operator()(Context context, Columns& columns, Column& result, unsigned count) const {
    map_(context, columns, result.data(), count);
  }

 private:
  template <class Lambda>
  static void map(Context context, Columns& __restrict in, U64* __restrict out, unsigned count) {
    for (unsigned i = 0; i < count; ++i) {
      const auto value = Lambda{}(
          Lane{context, in.sources[0][i], in.sources[1][i], in.sources[2][i], i, in.flags_out[i]});
      if constexpr (std::is_floating_point_v<decltype(value)>) {
        out[i] = std::bit_cast<U64>(value);
      } else {
        out[i] = value;
      }
    }
  }

  void (*map_)(Context, Columns&, U64*, unsigned);
};

/// Where a source or a result lies.
struct Field {
  Type type;
  Slot slot = kSink;
  bool is_row = false;
  std::uint8_t shift = 0;
  std::uint8_t bits = 0;  ///< Fewer than its type's only with SDWA.
  bool sign_extends = false;
  bool absolute = false;
  bool negates = false;
  bool keeps_rest = false;  ///< A result leaves the other bits of its register alone.
};

/// Data-parallel primitives: the first source comes from another lane.
struct Dpp {
  static constexpr std::uint8_t kNoLane = 255;

  std::array<std::uint8_t, kMaxLanes> source{};
  LaneMask written = ~LaneMask{0};
  bool reads_inactive = false;
  bool zero_fills = false;  ///< Otherwise a lane that has no source is not written.
};

struct Plan {
  /// A packed instruction has two.
  struct Part {
    std::array<Field, 3> sources;
    Field result;
  };

  LaneFunction function;
  std::array<Part, 2> parts;
  unsigned part_count = 1;
  unsigned table = 0;
  std::optional<Dpp> dpp;
  std::optional<Slot> flags_in;
  std::optional<Slot> flags_out;
  bool writes_exec = false;  ///< With the flags.
  bool is_scalar = false;    ///< It has one lane, and ignores EXEC.
  bool clamps = false;
  bool rectifies = false;           ///< An integer is clamped at zero.
  bool saturates_infinity = false;  ///< Like any other overflow, if MODE says so.
  bool flushes_f32 = false;         ///< Whatever MODE says.
  bool keeps_denormals = false;     ///< Likewise.
  double scale = 1;                 ///< The output modifier.
};

/// Its operation's detail is a `const Plan*`.
Handler plan_handler();

/// The value of an 8-bit exponent.
double scale_of(unsigned exponent);
/// A NaN keeps its sign, and the top of its payload.
double widen(Type type, U64 bits);
U64 narrow(Type type, double value, numeric::Overflow overflow = numeric::Overflow::kIeee);

}  // namespace gpusim::amd::alu

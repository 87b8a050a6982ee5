// How the vector ALU runs an instruction. Shared loops gather its sources into columns, with all
// their modifiers; the instruction's own function maps the columns; and shared loops store the
// result. So `v_add_f16 v0.h, -v1.l, s2` is planned as
//
//   a = bits 0-15 of v1, negated, as a double;  b = bits 0-15 of s2, as a double;
//   bits 16-31 of v0 = a + b, rounded to f16.
//
// Columns are slow, so the common functions are also compiled into loops over 32-bit words.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "sim/core/base/simd.h"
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
  /// The sources are f32 and no NaNs, and the result is only rounded to f32.
  bool is_plain_f32 = false;
};

/// One lane's sources. Integers are extended to 64 bits, and floats of every size are doubles.
struct Lane : Context {
  U64 a;
  U64 b;
  U64 c;
  unsigned index;
  U64 flag_in;
  U64& flag_out;

  S64 sa() const { return a; }
  S64 sb() const { return b; }
  S64 sc() const { return c; }
  double fa() const { return std::bit_cast<double>(a); }
  double fb() const { return std::bit_cast<double>(b); }
  double fc() const { return std::bit_cast<double>(c); }
  U64 flag() const { return flag_in; }
};

using Column = std::array<U64, kMaxLanes>;

struct Columns {
  std::array<Column, 3> sources;
  Column flags_out;
};

struct alignas(64) WordRow : std::array<U32, kMaxLanes> {};
using WordSources = std::array<const U32*, 3>;
using WordFunction = void (*)(const Context&, const WordSources&, U32* result, unsigned count);

/// Made from a lambda that takes a Lane, and returns an integer or a double.
class LaneFunction {
 public:
  template <class Lambda>
  LaneFunction(Lambda /*lambda*/) : map_(map<Lambda>) {}  // NOLINT(google-explicit-constructor)

  /// With a loop over words for sources of each of `kKinds`. Where a signed and an unsigned source
  /// meet, the function must not depend on how the unsigned one is extended.
  template <Type::Kind... kKinds, class Lambda>
  static LaneFunction with_words(Lambda lambda) {
    LaneFunction function(lambda);
    ((function.on_words_[kKinds] = widest<map_words<Lambda, kKinds>>()), ...);
    return function;
  }

  /// Null if there is none.
  WordFunction on_words(Type::Kind kind) const { return on_words_.at(kind); }

  void operator()(Context context, Columns& columns, Column& result, unsigned count) const {
    map_(context, columns, result.data(), count);
  }

 private:
  template <class Lambda>
  static void map(Context context, Columns& __restrict in, U64* __restrict out, unsigned count) {
    for (unsigned i = 0; i < count; ++i) {
      const auto value =
          Lambda{}(Lane{context, in.sources[0][i], in.sources[1][i], in.sources[2][i], i,
                        context.flags >> i & 1, in.flags_out[i]});
      if constexpr (std::is_floating_point_v<decltype(value)>) {
        out[i] = std::bit_cast<U64>(value);
      } else {
        out[i] = value;
      }
    }
  }

  template <class Lambda, Type::Kind kKind>
  static void map_words(const Context& given, const WordSources& in, U32* __restrict out,
                        unsigned count) {
    const Context context{0, given.mode, numeric::kF32, given.table, kKind == Type::kReal};
    const auto widened = [](U32 word) -> U64 {
      if (kKind == Type::kReal) return std::bit_cast<U64>(double{std::bit_cast<float>(word)});
      return kKind == Type::kSigned ? S64{static_cast<S32>(word)} : S64{word};
    };
    for (unsigned first = 0; first < count; first += kLaneBits.size(), out += kLaneBits.size()) {
      const auto flags = static_cast<U32>(given.flags >> first);
      const WordSources rows{in[0] + first, in[1] + first, in[2] + first};
      for (unsigned i = 0; i < kLaneBits.size(); ++i) {
        U64 no_flag = 0;
        const auto value =
            Lambda{}(Lane{context, widened(rows[0][i]), widened(rows[1][i]), widened(rows[2][i]),
                          first + i, (flags & kLaneBits[i]) != 0, no_flag});
        if constexpr (std::is_floating_point_v<decltype(value)>) {
          out[i] = std::bit_cast<U32>(static_cast<float>(value));
        } else {
          out[i] = static_cast<U32>(value);
        }
      }
    }
  }

  void (*map_)(Context, Columns&, U64*, unsigned);
  std::array<WordFunction, Type::kReal + 1> on_words_{};
};

/// For the functions that most kernels are made of, by their usual sources: u32, i32, both, or f32.
LaneFunction often_unsigned(auto lambda) {
  return LaneFunction::with_words<Type::kUnsigned>(lambda);
}
LaneFunction often_signed(auto lambda) { return LaneFunction::with_words<Type::kSigned>(lambda); }
LaneFunction often_integer(auto lambda) {
  return LaneFunction::with_words<Type::kUnsigned, Type::kSigned>(lambda);
}
LaneFunction often_f32(auto lambda) { return LaneFunction::with_words<Type::kReal>(lambda); }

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
  WordFunction on_words = nullptr;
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

/// Completes a plan. Its operation's detail is a `const Plan*`.
Handler choose_handler(Plan& plan);

/// The value of an 8-bit exponent.
double scale_of(unsigned exponent);
/// A NaN keeps its sign, and the top of its payload.
double widen(Type type, U64 bits);
U64 narrow(Type type, double value, numeric::Overflow overflow = numeric::Overflow::kIeee);

}  // namespace gpusim::amd::alu

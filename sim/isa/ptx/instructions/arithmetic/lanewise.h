// Turns a function on one lane's values into an instruction.
//
//   std::uint32_t population(std::uint64_t a) { return std::popcount(a); }
//   {"popc b64", kSm75, lanewise<population>}
//
// The result is operand 0 and the parameters are the operands after it. Those as large as the
// first parameter have the instruction's type, and the others are plain bits of their own size. A
// leading `const Detail&` is no operand: it holds the modifiers, and is made from the Decoder.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "sim/core/base/simd.h"
#include "sim/isa/ptx/decoder.h"

/// Goes before a loop over lanes. Two rows are the same or disjoint, so no lane reads what another
/// writes, but the compiler cannot know that.
#if defined(__clang__)
#define GPUSIM_INDEPENDENT_LANES
#else
#define GPUSIM_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

namespace gpusim::ptx::arithmetic {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

template <class T>
inline constexpr U32 kBits = 8 * sizeof(T);

/// A 64-bit integer as its two rows hold it. Working on the words saves interleaving them.
template <class High>
struct WordsOf {
  U32 low;
  High high;

  friend bool operator<(WordsOf a, WordsOf b) {
    return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low));
  }
};
using Words = WordsOf<U32>;

template <class T>
T value_in(const U32* row, unsigned lane) {
  if constexpr (std::is_class_v<T>) {
    return {row[lane], read_lane<decltype(T::high)>(row + kWarpSize, lane)};
  } else {
    return read_lane<T>(row, lane);
  }
}

template <class T>
void put_value(U32* row, unsigned lane, T value) {
  if constexpr (std::is_same_v<T, Words>) {
    row[lane] = value.low;
    row[kWarpSize + lane] = value.high;
  } else {
    write_lane(row, lane, value);
  }
}

/// Executes `op` for the full warp, then restores the `rows` of its result outside `lanes`.
void execute_masked(Warp& warp, const Op& op, LaneMask lanes, unsigned rows);

/// Binds a result and its sources, given their sizes in bits.
void bind_operands(Decoder& in, std::initializer_list<unsigned> bits);

struct NoDetail {
  explicit NoDetail(const Decoder& /*in*/) {}
};

template <auto kFunction, class Detail, class Result, class... Sources>
class LaneLoops {
 public:
  template <bool kConstantLast = false>
  static void every_lane(Warp& warp, const Op& op, LaneMask lanes) {
    if (lanes != kFullWarp) [[unlikely]] {
      return execute_masked(warp, op, lanes, sizeof(Result) == 8 ? 2 : 1);
    }
    const Detail detail = op.detail<Detail>();
    Rows sources = source_rows(warp, op, kIndices);
    const U32 constant = *sources.back();
    if constexpr (kConstantLast) sources.back() = &constant;
    U32* result = warp.row(op.slots[0]);
    GPUSIM_INDEPENDENT_LANES
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      put_value(result, lane, evaluate<kConstantLast>(detail, sources, lane, kIndices));
    }
    warp.go_on(op, lanes);
  }

  static void active_lanes(Warp& warp, const Op& op, LaneMask lanes) {
    const Rows sources = source_rows(warp, op, kIndices);
    U32* result = warp.row(op.slots[0]);
    for (const unsigned lane : EachLane(lanes)) {
      put_value(result, lane, evaluate<false>(op.detail<Detail>(), sources, lane, kIndices));
    }
  }

  static void bind(Decoder& in) { bind_operands(in, {kBits<Result>, kBits<Sources>...}); }
  static void emit(Decoder& in, Handler handler) { in.emit(handler, Detail(in)); }

 private:
  using Rows = std::array<const U32*, sizeof...(Sources)>;
  static constexpr std::index_sequence_for<Sources...> kIndices{};

  template <std::size_t... kIndex>
  static Rows source_rows(const Warp& warp, const Op& op, std::index_sequence<kIndex...>) {
    return {warp.row(op.slots[kIndex + 1])...};
  }

  template <bool kConstantLast, std::size_t... kIndex>
  static Result evaluate(const Detail& detail, const Rows& sources, unsigned lane,
                         std::index_sequence<kIndex...>) {
    const auto at = [&](std::size_t index) {
      return kConstantLast && index + 1 == sources.size() ? 0 : lane;
    };
    if constexpr (std::is_same_v<Detail, NoDetail>) {
      return kFunction(value_in<Sources>(sources[kIndex], at(kIndex))...);
    } else {
      return kFunction(detail, value_in<Sources>(sources[kIndex], at(kIndex))...);
    }
  }
};

template <auto kFunction, class Signature = decltype(kFunction)>
struct Lanes;
template <auto kFunction, class Result, class... Sources>
struct Lanes<kFunction, Result (*)(Sources...)>
    : LaneLoops<kFunction, NoDetail, Result, Sources...> {};
template <auto kFunction, class Result, class Detail, class... Sources>
struct Lanes<kFunction, Result (*)(const Detail&, Sources...)>
    : LaneLoops<kFunction, Detail, Result, Sources...> {};

/// lanewise and lane_by_lane, for a decode function that has bound the operands itself.
template <auto kFunction>
void emit_lanewise(Decoder& in) {
  Lanes<kFunction>::emit(in, widest<&Lanes<kFunction>::template every_lane<>>());
}
template <auto kFunction>
void emit_lane_by_lane(Decoder& in) {
  Lanes<kFunction>::emit(in, Lanes<kFunction>::active_lanes);
}

/// For common instructions: vector code. Inactive lanes compute too, on whatever they hold.
template <auto kFunction>
void lanewise(Decoder& in) {
  Lanes<kFunction>::bind(in);
  emit_lanewise<kFunction>(in);
}

/// lanewise, with a second loop for when the last operand, of 32 bits, is a constant. Whatever
/// depends on that alone, such as the cases of a shift, is then worked out once for the warp.
template <auto kFunction>
void lanewise_often_constant(Decoder& in) {
  Lanes<kFunction>::bind(in);
  if (!in.is_immediate(in.operand_count() - 1)) return emit_lanewise<kFunction>(in);
  Lanes<kFunction>::emit(in, widest<&Lanes<kFunction>::template every_lane<true>>());
}

/// For rare or long instructions: one small loop over the active lanes.
template <auto kFunction>
void lane_by_lane(Decoder& in) {
  Lanes<kFunction>::bind(in);
  emit_lane_by_lane<kFunction>(in);
}

}  // namespace gpusim::ptx::arithmetic

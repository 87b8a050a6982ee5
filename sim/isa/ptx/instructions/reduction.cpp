#include "sim/isa/ptx/instructions/reduction.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "sim/core/base/bytes.h"
#include "sim/core/numeric/float_format.h"
#include "sim/core/numeric/half.h"
#include "sim/isa/ptx/decoder.h"

namespace gpusim::ptx {
namespace {

using numeric::FloatFormat;
using numeric::kBf16;
using numeric::kF16;
using numeric::kF32;
using numeric::kF64;

template <class T, T (*kOperation)(T memory, T operand)>
void elementwise(std::byte* to, const std::byte* from, std::size_t bytes) {
  // An atomic's one element is over before a vector loop has started.
  if (bytes == sizeof(T)) return store_as(to, kOperation(load_as<T>(to), load_as<T>(from)));
  for (std::size_t at = 0; at < bytes; at += sizeof(T)) {
    store_as(to + at, kOperation(load_as<T>(to + at), load_as<T>(from + at)));
  }
}

template <class T, T (*kOperation)(T memory, T operand)>
bool lane_after_lane(const Access& access, unsigned offset, const std::uint32_t* operands,
                     std::uint32_t* before) {
  using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  std::byte* const base = access.base.host + offset;
  Word changes = 0;
  const auto update = [&](unsigned lane) {
    std::byte* const memory = base + access.offsets[lane];
    const auto old = load_as<Word>(memory);
    const auto operand = read_lane<Word>(operands, lane);
    Word updated = static_cast<std::make_unsigned_t<T>>(kOperation(old, operand));
    if constexpr (sizeof(T) == 2) updated |= Word{kOperation(old >> 16, operand >> 16)} << 16;
    store_as(memory, updated);
    write_lane(before, lane, old);
    changes |= old ^ updated;
  };
  if (access.lanes == kFullWarp) {
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < kWarpSize; ++lane) update(lane);
  } else {
    for (const unsigned lane : EachLane(access.lanes)) update(lane);
  }
  return changes != 0;
}

template <class T, T (*kOperation)(T memory, T operand)>
constexpr Reducer kReducer{elementwise<T, kOperation>, lane_after_lane<T, kOperation>};

template <class T, ReduceOp kOp>
T on_integers(T memory, T operand) {
  using Unsigned = std::make_unsigned_t<T>;
  switch (kOp) {
    case ReduceOp::kAdd:
      return static_cast<Unsigned>(memory) + static_cast<Unsigned>(operand);
    case ReduceOp::kMin:
      return std::min(memory, operand);
    case ReduceOp::kMax:
      return std::max(memory, operand);
    case ReduceOp::kInc:
      return memory >= operand ? 0 : memory + 1;
    case ReduceOp::kDec:
      return memory == 0 || memory > operand ? operand : static_cast<Unsigned>(memory) - 1;
    case ReduceOp::kAnd:
      return memory & operand;
    case ReduceOp::kOr:
      return memory | operand;
    case ReduceOp::kXor:
      return memory ^ operand;
    case ReduceOp::kExchange:
      break;
  }
  return operand;
}

template <class T>
const Reducer* integer_reduction(ReduceOp op) {
  return [&]<int... kOps>(std::integer_sequence<int, kOps...>) {
    return std::array<const Reducer*, sizeof...(kOps)>{
        &kReducer<T, on_integers<T, ReduceOp{kOps}>>...}[static_cast<int>(op)];
  }
  (std::make_integer_sequence<int, static_cast<int>(ReduceOp::kExchange) + 1>{});
}

template <const FloatFormat& kFormat>
std::uint16_t add_halves(std::uint16_t memory, std::uint16_t operand) {
  using namespace numeric;
  // A float has enough bits that rounding twice gives what rounding once would.
  return kFormat == kF16 ? f16_from_float(float_from_f16(memory) + float_from_f16(operand))
                         : bf16_from_float(float_from_bf16(memory) + float_from_bf16(operand));
}

// A single NaN is ignored, and -0 is below +0.
template <const FloatFormat& kFormat, bool kMaximum, class Bits = std::uint16_t>
Bits pick_float(Bits memory, Bits operand) {
  if (kFormat.is_nan(memory)) return kFormat.is_nan(operand) ? kFormat.nan() : operand;
  if (kFormat.is_nan(operand)) return memory;
  const auto rank = [](int bits) {
    return kFormat.is_negative(bits) ? static_cast<int>(kFormat.nan()) - bits : bits;
  };
  return (rank(operand) > rank(memory)) == kMaximum ? operand : memory;
}

template <const FloatFormat& kFormat>
const Reducer* half_reduction(ReduceOp op) {
  if (op == ReduceOp::kMin) return &kReducer<std::uint16_t, pick_float<kFormat, false>>;
  if (op == ReduceOp::kMax) return &kReducer<std::uint16_t, pick_float<kFormat, true>>;
  return op == ReduceOp::kAdd ? &kReducer<std::uint16_t, add_halves<kFormat>> : nullptr;
}

template <const FloatFormat& kFormat>
std::uint8_t add_fp8(std::uint8_t memory, std::uint8_t operand) {
  return narrow(kFormat, widen(kFormat, memory) + widen(kFormat, operand),
                numeric::Rounding::kNearestEven, numeric::Overflow::kSaturate);
}

// Only multimem.ld_reduce has these, and it reduces arrays.
template <const FloatFormat& kFormat>
const Reducer* fp8_reduction(ReduceOp op) {
  using Byte = std::uint8_t;
  static constexpr Reducer kSum{elementwise<Byte, add_fp8<kFormat>>, nullptr};
  static constexpr Reducer kLeast{elementwise<Byte, pick_float<kFormat, false, Byte>>, nullptr};
  static constexpr Reducer kGreatest{elementwise<Byte, pick_float<kFormat, true, Byte>>, nullptr};
  if (op == ReduceOp::kAdd) return &kSum;
  return op == ReduceOp::kMin ? &kLeast : op == ReduceOp::kMax ? &kGreatest : nullptr;
}

template <bool kFlushes>
std::uint32_t add_f32(std::uint32_t memory, std::uint32_t operand) {
  const auto flush = [](std::uint32_t bits) -> std::uint32_t {
    return kFlushes ? kF32.flushed(bits) : bits;
  };
  const float sum = std::bit_cast<float>(flush(memory)) + std::bit_cast<float>(flush(operand));
  return std::isnan(sum) ? kF32.nan() : flush(std::bit_cast<std::uint32_t>(sum));
}

template <bool kInSharedMemory>
std::uint64_t add_f64(std::uint64_t memory, std::uint64_t operand) {
  constexpr std::uint64_t kQuiet = kF64.min_normal() >> 1;
  if (kInSharedMemory && kF64.is_nan(memory)) return memory | kQuiet;
  if (kF64.is_nan(operand)) return kInSharedMemory ? operand | kQuiet : operand;
  if (kF64.is_nan(memory)) return memory;
  const double sum = std::bit_cast<double>(memory) + std::bit_cast<double>(operand);
  return std::isnan(sum) ? kF64.sign_bit() | kF64.infinity() | kQuiet
                         : std::bit_cast<std::uint64_t>(sum);
}

}  // namespace

ReduceOp reduce_op_of(const Decoder& in) {
  return in.choose<ReduceOp>({{"min", ReduceOp::kMin},
                              {"max", ReduceOp::kMax},
                              {"inc", ReduceOp::kInc},
                              {"dec", ReduceOp::kDec},
                              {"and", ReduceOp::kAnd},
                              {"or", ReduceOp::kOr},
                              {"xor", ReduceOp::kXor},
                              {"exch", ReduceOp::kExchange}},
                             ReduceOp::kAdd);
}

Combine reduction(ReduceOp op, Type type, ReduceUnit unit) {
  const Reducer* found = reducer(op, type, unit);
  return found != nullptr ? found->arrays : nullptr;
}

const Reducer* reducer(ReduceOp op, Type type, ReduceUnit unit) {
  switch (type) {
    case Type::kB32:
    case Type::kU32:
      return integer_reduction<std::uint32_t>(op);
    case Type::kS32:
      return integer_reduction<std::int32_t>(op);
    case Type::kB64:
    case Type::kB128:
    case Type::kU64:
      return integer_reduction<std::uint64_t>(op);
    case Type::kS64:
      return integer_reduction<std::int64_t>(op);
    case Type::kE4m3:
    case Type::kE4m3x2:
    case Type::kE4m3x4:
      return fp8_reduction<numeric::kE4m3>(op);
    case Type::kE5m2:
    case Type::kE5m2x2:
    case Type::kE5m2x4:
      return fp8_reduction<numeric::kE5m2>(op);
    case Type::kF16:
    case Type::kF16x2:
      return half_reduction<kF16>(op);
    case Type::kBf16:
    case Type::kBf16x2:
      return half_reduction<kBf16>(op);
    case Type::kF32:
      if (op != ReduceOp::kAdd) return nullptr;
      return unit == ReduceUnit::kGlobalAtomic ? &kReducer<std::uint32_t, add_f32<true>>
                                               : &kReducer<std::uint32_t, add_f32<false>>;
    case Type::kF64:
      if (op != ReduceOp::kAdd) return nullptr;
      return unit == ReduceUnit::kSharedAtomic ? &kReducer<std::uint64_t, add_f64<true>>
                                               : &kReducer<std::uint64_t, add_f64<false>>;
    default:
      return nullptr;
  }
}

}  // namespace gpusim::ptx

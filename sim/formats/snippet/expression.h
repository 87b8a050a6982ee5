// What stands inside $(...): a C integer expression over a thread's position, such as
// "lane % 16 * 32 + lane / 16 * 16". Values have 64 bits and a sign, and wrap. A shift by less than
// 0 or more than 63 shifts everything out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gpusim::snippet {

enum class Coordinate : std::uint8_t { kLane, kWarp, kTid, kBlock };

/// A value for each Coordinate.
using Position = std::array<std::int64_t, 4>;

constexpr Position position_of(std::int64_t tid, std::int64_t block, unsigned warp_size) {
  return {tid % warp_size, tid / warp_size, tid, block};
}

struct Expression {
  // clang-format off
  enum class Kind : std::uint8_t {
    kConstant, kCoordinate,
    kMultiply, kDivide, kRemainder, kAdd, kSubtract, kShiftLeft, kShiftRight, kAnd, kXor, kOr,
    kChoose,  ///< ?:
    kLess, kGreater, kAtMost, kAtLeast, kEqual, kUnequal, kBoth, kEither,
  };
  // clang-format on

  Kind kind = Kind::kConstant;
  std::int64_t value = 0;  ///< A constant, or a Coordinate.
  /// Unary operators are written with binary ones: -x is 0 - x.
  std::vector<Expression> operands;

  bool is_constant() const { return kind == Kind::kConstant; }
  /// Whether it is a comparison, or is made of them with && || and !.
  bool is_condition() const { return kind >= Kind::kLess; }
};

/// Constant parts are folded. Throws an InputError that has no line.
Expression parse_expression(std::string_view text);

/// Nothing if it divides by zero. As in C, ?: && and || skip what they do not need.
std::optional<std::int64_t> evaluate(const Expression& expression, const Position& position);

struct LaunchShape {
  std::uint64_t blocks = 1;
  unsigned threads = 1;  ///< Of a block.
  unsigned warp_size = 1;
};

/// Throws an Error that has no line if any thread of the launch would divide by zero.
void check_divisors(const Expression& expression, const LaunchShape& shape);

}  // namespace gpusim::snippet

#include "sim/formats/snippet/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string>
#include <utility>

#include "gpusim/error.h"
#include "sim/core/base/spelling.h"

namespace gpusim::snippet {
namespace {

using Kind = Expression::Kind;

constexpr std::array<std::string_view, 4> kCoordinateNames{"lane", "warp", "tid", "block"};

struct Operator {
  std::string_view symbol;
  Kind kind;
  int precedence;
};

// Each comes before those that it starts with.
constexpr std::array<Operator, 18> kOperators{{
    {"||", Kind::kEither, 1},
    {"&&", Kind::kBoth, 2},
    {"|", Kind::kOr, 3},
    {"^", Kind::kXor, 4},
    {"&", Kind::kAnd, 5},
    {"==", Kind::kEqual, 6},
    {"!=", Kind::kUnequal, 6},
    {"<<", Kind::kShiftLeft, 8},
    {">>", Kind::kShiftRight, 8},
    {"<=", Kind::kAtMost, 7},
    {">=", Kind::kAtLeast, 7},
    {"<", Kind::kLess, 7},
    {">", Kind::kGreater, 7},
    {"+", Kind::kAdd, 9},
    {"-", Kind::kSubtract, 9},
    {"*", Kind::kMultiply, 10},
    {"/", Kind::kDivide, 10},
    {"%", Kind::kRemainder, 10},
}};

bool divides(Kind kind) { return kind == Kind::kDivide || kind == Kind::kRemainder; }

/// A divisor must not be 0.
std::int64_t calculate(Kind kind, std::int64_t left, std::int64_t right) {
  const auto a = static_cast<std::uint64_t>(left);
  const auto b = static_cast<std::uint64_t>(right);
  // clang-format off
  switch (kind) {
    case Kind::kMultiply: return a * b;
    case Kind::kDivide: return right == -1 ? 0 - a : left / right;
    case Kind::kRemainder: return right == -1 ? 0 : left % right;
    case Kind::kAdd: return a + b;
    case Kind::kSubtract: return a - b;
    case Kind::kShiftLeft: return b < 64 ? a << b : 0;
    case Kind::kShiftRight: return left >> std::min<std::uint64_t>(b, 63);
    case Kind::kAnd: return a & b;
    case Kind::kXor: return a ^ b;
    case Kind::kOr: return a | b;
    case Kind::kLess: return left < right;
    case Kind::kGreater: return left > right;
    case Kind::kAtMost: return left <= right;
    case Kind::kAtLeast: return left >= right;
    case Kind::kEqual: return a == b;
    case Kind::kUnequal: return a != b;
    case Kind::kBoth: return a != 0 && b != 0;
    default: return a != 0 || b != 0;
  }
  // clang-format on
}

Expression constant(std::int64_t value) { return {Kind::kConstant, value}; }

template <class... Operands>
Expression combine(Kind kind, Operands... operands) {
  Expression whole{kind};
  const bool all_constant = (operands.is_constant() && ...);
  (whole.operands.push_back(std::move(operands)), ...);
  const std::optional<std::int64_t> value = all_constant ? evaluate(whole, {}) : std::nullopt;
  return value ? constant(*value) : std::move(whole);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Expression parse() && {
    Expression whole = choice();
    if (!at_end()) fail_expecting("an operator");
    return whole;
  }

 private:
  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }
  bool at(std::string_view symbol) { return !at_end() && rest_.starts_with(symbol); }
  bool accept(std::string_view symbol) {
    if (!at(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }
  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail_expecting(fmt::format("'{}'", symbol));
  }
  [[noreturn]] void fail_expecting(std::string_view what) const {
    throw InputError(rest_.empty() ? fmt::format("expected {} at the end", what)
                                   : fmt::format("expected {} at '{:.20}'", what, rest_));
  }

  Expression choice() {
    Expression condition = binary(1);
    if (!accept("?")) return condition;
    Expression yes = choice();
    expect(":");
    Expression no = choice();
    return combine(Kind::kChoose, std::move(condition), std::move(yes), std::move(no));
  }

  Expression binary(int lowest_precedence) {
    Expression left = unary();
    while (true) {
      const auto* next = std::find_if(kOperators.begin(), kOperators.end(),
                                      [&](const Operator& one) { return at(one.symbol); });
      if (next == kOperators.end() || next->precedence < lowest_precedence) return left;
      accept(next->symbol);
      Expression right = binary(next->precedence + 1);
      left = combine(next->kind, std::move(left), std::move(right));
    }
  }

  Expression unary() {
    constexpr unsigned kMaxTerms = 1000;  // Bounds the depth of every recursion over the result.
    if (++terms_ > kMaxTerms) throw InputError(fmt::format("it has over {} terms", kMaxTerms));
    if (accept("+")) return unary();
    if (accept("-")) return combine(Kind::kSubtract, constant(0), unary());
    if (accept("~")) return combine(Kind::kXor, unary(), constant(-1));
    if (accept("!")) return combine(Kind::kEqual, unary(), constant(0));
    if (!accept("(")) return word();
    Expression inner = choice();
    expect(")");
    return inner;
  }

  Expression word() {
    const auto in_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
    const std::string_view text(rest_.begin(),
                                std::find_if_not(rest_.begin(), rest_.end(), in_word));
    if (text.empty()) fail_expecting("a number, lane, warp, tid or block");
    rest_.remove_prefix(text.size());
    if (text[0] <= '9') return number(text);
    const auto* known = std::find(kCoordinateNames.begin(), kCoordinateNames.end(), text);
    if (known == kCoordinateNames.end()) {
      throw InputError(describe_unknown("name", text, kCoordinateNames));
    }
    return {Kind::kCoordinate, known - kCoordinateNames.begin()};
  }

  static Expression number(std::string_view text) {
    std::string_view digits = text.substr(0, text.find_last_not_of("uUlL") + 1);
    const int prefix = digits.size() > 2 && digits[0] == '0' ? std::tolower(digits[1]) : 0;
    const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : digits[0] == '0' ? 8 : 10;
    if (base == 16 || base == 2) digits.remove_prefix(2);
    std::uint64_t value = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), value, base);
    if (parsed.ec != std::errc{} || parsed.ptr != digits.end()) {
      throw InputError(fmt::format("'{:.40}' is not an integer of up to 64 bits", text));
    }
    return constant(static_cast<std::int64_t>(value));
  }

  std::string_view rest_;
  unsigned terms_ = 0;
};

/// Which coordinates decide whether an expression divides by zero.
struct Risk {
  bool exists = false;
  bool by_thread = false;
  bool by_block = false;

  void add(const Expression& expression, bool decides) {
    const Kind kind = expression.kind;
    if (kind == Kind::kCoordinate && decides) {
      (static_cast<Coordinate>(expression.value) == Coordinate::kBlock ? by_block : by_thread) =
          true;
    }
    const bool skips = kind == Kind::kChoose || kind == Kind::kBoth || kind == Kind::kEither;
    for (std::size_t i = 0; i < expression.operands.size(); ++i) {
      const Expression& operand = expression.operands[i];
      const bool is_divisor = divides(kind) && i == 1;
      exists |= is_divisor && (!operand.is_constant() || operand.value == 0);
      add(operand, decides || is_divisor || (skips && i == 0));
    }
  }
};

}  // namespace

Expression parse_expression(std::string_view text) { return Parser(text).parse(); }

std::optional<std::int64_t> evaluate(const Expression& expression, const Position& position) {
  const Kind kind = expression.kind;
  if (kind == Kind::kConstant) return expression.value;
  if (kind == Kind::kCoordinate) return position[expression.value];
  const std::optional<std::int64_t> left = evaluate(expression.operands[0], position);
  if (!left) return std::nullopt;
  if (kind == Kind::kChoose) return evaluate(expression.operands[*left != 0 ? 1 : 2], position);
  if (kind == Kind::kBoth && *left == 0) return 0;
  if (kind == Kind::kEither && *left != 0) return 1;
  const std::optional<std::int64_t> right = evaluate(expression.operands[1], position);
  if (!right || (divides(kind) && *right == 0)) return std::nullopt;
  return calculate(kind, *left, *right);
}

void check_divisors(const Expression& expression, const LaunchShape& shape) {
  constexpr std::uint64_t kMaxEvaluations = 1 << 26;
  Risk risk;
  risk.add(expression, false);
  if (!risk.exists) return;
  const std::uint64_t blocks = risk.by_block ? shape.blocks : 1;
  const unsigned threads = risk.by_thread ? shape.threads : 1;
  if (blocks > kMaxEvaluations / threads) {
    throw UnsupportedError("the grid is too large to check a divisor that depends on 'block'");
  }
  for (std::uint64_t block = 0; block < blocks; ++block) {
    for (unsigned tid = 0; tid < threads; ++tid) {
      if (evaluate(expression, position_of(tid, block, shape.warp_size))) continue;
      throw InputError(fmt::format("division by zero where tid is {} and block is {}", tid, block));
    }
  }
}

}  // namespace gpusim::snippet

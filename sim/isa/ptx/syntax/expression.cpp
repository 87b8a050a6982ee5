#include "sim/isa/ptx/syntax/expression.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <optional>

namespace gpusim::ptx {
namespace {

using Kind = Operand::Kind;

struct Value {
  Kind kind = Kind::kInteger;
  std::uint64_t bits = 0;
  bool is_unsigned = false;

  bool is_integer() const { return kind == Kind::kInteger; }
  std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
  double as_double() const {
    if (kind == Kind::kFloat32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return is_integer() ? static_cast<double>(as_signed()) : std::bit_cast<double>(bits);
  }
};

Value real(double value) { return {Kind::kFloat64, std::bit_cast<std::uint64_t>(value)}; }
Value truth(bool value) { return {Kind::kInteger, value ? 1U : 0U}; }

template <class T, class... Base>
std::optional<T> whole_number(std::string_view digits, Base... base) {
  T value{};
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
  if (parsed.ec != std::errc{} || parsed.ptr != digits.data() + digits.size()) return std::nullopt;
  return value;
}

std::optional<Value> literal(std::string_view text) {
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  if (prefix == 'f' || prefix == 'd') {
    const auto bits = whole_number<std::uint64_t>(text.substr(2), 16);
    if (!bits || text.size() != (prefix == 'f' ? 10U : 18U)) return std::nullopt;
    return Value{prefix == 'f' ? Kind::kFloat32 : Kind::kFloat64, *bits};
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    const auto value = whole_number<double>(text);
    return value ? std::optional(real(*value)) : std::nullopt;
  }
  const bool marked_unsigned = text.ends_with('U');
  if (marked_unsigned) text.remove_suffix(1);
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text.starts_with('0') ? 8 : 10;
  const auto bits = whole_number<std::uint64_t>(text.substr(base == 16 || base == 2 ? 2 : 0), base);
  if (!bits) return std::nullopt;
  return Value{Kind::kInteger, *bits, marked_unsigned || *bits >> 63 != 0};
}

// 0 for anything that is not a binary operator.
int precedence(const Token& token) {
  constexpr std::array<std::pair<std::string_view, int>, 18> kOperators{{
      {"*", 10},
      {"/", 10},
      {"%", 10},
      {"+", 9},
      {"-", 9},
      {"<<", 8},
      {">>", 8},
      {"<", 7},
      {">", 7},
      {"<=", 7},
      {">=", 7},
      {"==", 6},
      {"!=", 6},
      {"&", 5},
      {"^", 4},
      {"|", 3},
      {"&&", 2},
      {"||", 1},
  }};
  if (token.kind != Token::Kind::kSymbol) return 0;
  for (const auto& entry : kOperators) {
    if (entry.first == token.text) return entry.second;
  }
  return 0;
}

template <class T>
std::optional<Value> compare(std::string_view op, T a, T b) {
  if (op == "<") return truth(a < b);
  if (op == ">") return truth(a > b);
  if (op == "<=") return truth(a <= b);
  if (op == ">=") return truth(a >= b);
  if (op == "==") return truth(a == b);
  if (op == "!=") return truth(a != b);
  return std::nullopt;
}

class Evaluator {
 public:
  explicit Evaluator(Lexer& lexer) : lexer_(lexer) {}

  Value conditional() {
    const Lexer::Nesting nesting(lexer_);
    const Value condition = binary(1);
    if (!lexer_.accept("?")) return condition;
    const Value yes = conditional();
    lexer_.expect(":");
    const Value no = conditional();
    return integer(condition) != 0 ? yes : no;
  }

  std::uint64_t integer(const Value& value) const {
    if (!value.is_integer()) lexer_.fail("expected an integer, found a floating-point constant");
    return value.bits;
  }

  Value number() {
    if (!lexer_.at(Token::Kind::kNumber)) lexer_.fail_expecting("a number");
    const std::optional<Value> value = literal(lexer_.peek().text);
    if (!value) lexer_.fail(fmt::format("'{:.40}' is not a valid number", lexer_.peek().text));
    lexer_.take();
    return *value;
  }

 private:
  Value binary(int lowest) {
    Value left = unary();
    for (int level = 0; (level = precedence(lexer_.peek())) >= lowest;) {
      const std::string_view op = lexer_.take().text;
      const Value right = binary(level + 1);
      left = left.is_integer() && right.is_integer()
                 ? on_integers(op, left, right)
                 : on_reals(op, left.as_double(), right.as_double());
    }
    return left;
  }

  Value unary() {
    const Lexer::Nesting nesting(lexer_);
    if (lexer_.accept("+")) return unary();
    if (lexer_.accept("!")) return truth(integer(unary()) == 0);
    if (lexer_.accept("~")) return {Kind::kInteger, ~integer(unary()), true};
    if (lexer_.accept("WARP_SZ")) return {Kind::kInteger, kWarpSize};
    if (lexer_.accept("-")) {
      Value value = unary();
      const std::uint64_t sign = std::uint64_t{1} << (value.kind == Kind::kFloat32 ? 31 : 63);
      value.bits = value.is_integer() ? -value.bits : value.bits ^ sign;
      return value;
    }
    if (!lexer_.accept("(")) return number();
    if (lexer_.at(".s64") || lexer_.at(".u64")) {
      const bool to_unsigned = lexer_.take().text == ".u64";
      lexer_.expect(")");
      return {Kind::kInteger, integer(unary()), to_unsigned};
    }
    const Value value = conditional();
    lexer_.expect(")");
    return value;
  }

  Value on_reals(std::string_view op, double a, double b) const {
    if (const auto result = compare(op, a, b)) return *result;
    if (op == "+") return real(a + b);
    if (op == "-") return real(a - b);
    if (op == "*") return real(a * b);
    if (op == "/") return real(a / b);
    lexer_.fail(fmt::format("'{}' needs integers", op));
  }

  Value on_integers(std::string_view op, const Value& left, const Value& right) const {
    const bool is_unsigned = left.is_unsigned || right.is_unsigned;
    const std::uint64_t a = left.bits;
    const std::uint64_t b = right.bits;
    const auto typed = [&](std::uint64_t bits) { return Value{Kind::kInteger, bits, is_unsigned}; };
    if (const auto result =
            is_unsigned ? compare(op, a, b) : compare(op, left.as_signed(), right.as_signed())) {
      return *result;
    }
    if (op == "&&") return truth(a != 0 && b != 0);
    if (op == "||") return truth(a != 0 || b != 0);
    if (op == "<<") return {Kind::kInteger, a << b % 64, left.is_unsigned};
    if (op == ">>") {
      return {Kind::kInteger, left.is_unsigned ? a >> b % 64 : left.as_signed() >> b % 64,
              left.is_unsigned};
    }
    if (op == "+") return typed(a + b);
    if (op == "-") return typed(a - b);
    if (op == "*") return typed(a * b);
    if (op == "&") return typed(a & b);
    if (op == "|") return typed(a | b);
    if (op == "^") return typed(a ^ b);
    if (b == 0) lexer_.fail("division by zero in a constant");
    if (op == "%") return typed(a % b);
    if (is_unsigned) return typed(a / b);
    return typed(right.as_signed() == -1 ? -a : left.as_signed() / right.as_signed());
  }

  Lexer& lexer_;
};

}  // namespace

Operand parse_constant(Lexer& lexer) {
  const Value value = Evaluator(lexer).conditional();
  return {.kind = value.kind, .value = value.bits};
}

std::uint64_t parse_integer(Lexer& lexer) {
  Evaluator evaluator(lexer);
  return evaluator.integer(evaluator.conditional());
}

std::uint32_t parse_count(Lexer& lexer, std::uint32_t limit) {
  Evaluator evaluator(lexer);
  const std::uint64_t count = evaluator.integer(evaluator.number());
  if (count > limit) lexer.fail(fmt::format("{} is more than the limit of {}", count, limit));
  return count;
}

}  // namespace gpusim::ptx

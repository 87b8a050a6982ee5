#include "sim/isa/amd/syntax/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "gpusim/error.h"
#include "sim/isa/amd/syntax/assembly.h"

namespace gpusim::amd {
namespace {

using Int = std::int64_t;
using Bits = std::uint64_t;

struct Operator {
  std::string_view spelling;
  int precedence;
  Int (*apply)(Int, Int);
};

Int divisor(Int value) {
  if (value == 0) throw InputError("an expression divides by zero");
  return value;
}

/// As in the GNU assembler, bitwise operators bind more tightly than sums.
constexpr std::array<Operator, 10> kOperators{{
    {"<<", 3, [](Int a, Int b) -> Int { return Bits(a) << (b & 63); }},
    {">>", 3, [](Int a, Int b) -> Int { return Bits(a) >> (b & 63); }},
    {"*", 3, [](Int a, Int b) -> Int { return Bits(a) * b; }},
    {"/", 3, [](Int a, Int b) -> Int { return b == -1 ? -Bits(a) : Bits(a / divisor(b)); }},
    {"%", 3, [](Int a, Int b) -> Int { return b == -1 ? 0 : a % divisor(b); }},
    {"|", 2, [](Int a, Int b) { return a | b; }},
    {"&", 2, [](Int a, Int b) { return a & b; }},
    {"^", 2, [](Int a, Int b) { return a ^ b; }},
    {"+", 1, [](Int a, Int b) -> Int { return Bits(a) + b; }},
    {"-", 1, [](Int a, Int b) -> Int { return Bits(a) - b; }},
}};

/// Held for each level of an expression. The count runs on through the symbols that it names, whose
/// definitions are evaluated on the same stack.
class Level {
 public:
  Level() {
    constexpr int kDeepest = 1000;
    if (depth() == kDeepest) {
      throw InputError(fmt::format(
          "an expression is nested more than {} deep, or a symbol is defined by itself", kDeepest));
    }
    ++depth();
  }
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level() { --depth(); }

 private:
  static int& depth() {
    thread_local int levels = 0;
    return levels;
  }
};

class Evaluation {
 public:
  Evaluation(std::string_view text, const Resolver& resolve)
      : text_(text), rest_(text), resolve_(resolve) {}

  Int whole() {
    const Int value = binary(1);
    if (!trim(rest_).empty()) fail();
    return value;
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError(fmt::format("cannot read '{}' as a number", text_));
  }

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Int binary(int precedence) {
    Int value = unary();
    for (;;) {
      const auto found = std::find_if(
          kOperators.begin(), kOperators.end(),
          [&](const Operator& any) { return any.precedence >= precedence && take(any.spelling); });
      if (found == kOperators.end()) return value;
      value = found->apply(value, binary(found->precedence + 1));
    }
  }

  Int unary() {
    const Level level;
    if (take("-")) return -Bits(unary());
    if (take("~")) return ~unary();
    return take("+") ? unary() : primary();
  }

  Int primary() {
    if (take("(")) {
      const Int value = binary(1);
      if (!take(")")) fail();
      return value;
    }
    const std::string_view word = leading_word(rest_);
    if (word.empty()) fail();
    rest_.remove_prefix(word.size());
    if (std::isdigit(word[0]) != 0) return number(word);
    return take("(") ? call(word) : resolve_(word);
  }

  Int number(std::string_view digits) const {
    const int base = digits.starts_with("0x") || digits.starts_with("0X") ? 16
                     : digits.starts_with("0b")                           ? 2
                     : digits.starts_with('0')                            ? 8
                                                                          : 10;
    if (base == 16 || base == 2) digits.remove_prefix(2);
    Bits value = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), value, base);
    if (parsed.ec != std::errc() || parsed.ptr != digits.end()) fail();
    return value;
  }

  /// What LLVM writes for the resources of a kernel that calls functions, and around a literal.
  Int call(std::string_view name) {
    if (name != "max" && name != "or" && name != "lit" && name != "lit64") fail();
    Int value = binary(1);
    while (take(",")) value = name == "max" ? std::max(value, binary(1)) : value | binary(1);
    if (!take(")")) fail();
    return value;
  }

  std::string_view text_;
  std::string_view rest_;
  const Resolver& resolve_;
};

}  // namespace

std::string_view leading_word(std::string_view text) {
  const auto is_in_word = [](char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
           std::string_view("_.$@").find(character) != std::string_view::npos;
  };
  return text.substr(0, std::find_if_not(text.begin(), text.end(), is_in_word) - text.begin());
}

std::int64_t evaluate(std::string_view text, const Resolver& resolve) {
  return Evaluation(text, resolve).whole();
}

}  // namespace gpusim::amd

#include "sim/isa/ptx/syntax/sum.h"

#include <fmt/format.h>

#include "sim/isa/ptx/special_registers.h"
#include "sim/isa/ptx/target.h"

namespace gpusim::ptx {
namespace {

/// Names with their suffixes, numbers and operators. A (...) or $(...) counts as one number.
using Terms = std::vector<Token>;

bool is_name(const Token& token) {
  return token.kind == Token::Kind::kName && token.text != "$" && token.text != "WARP_SZ";
}

Token take_term(Lexer& lexer) {
  Token term = lexer.take();
  if (term.text == "(" || (term.text == "$" && lexer.accept("("))) {
    term.kind = Token::Kind::kNumber;
    for (int depth = 1; depth != 0; lexer.take()) {
      if (lexer.at(";") || lexer.at(Token::Kind::kEnd)) lexer.fail("a '(' is never closed");
      depth += lexer.at("(") ? 1 : lexer.at(")") ? -1 : 0;
    }
  } else if (term.kind == Token::Kind::kName && lexer.at(Token::Kind::kDotted)) {
    lexer.take();
  }
  return {term.kind, lexer.text_since(term)};
}

/// An operand ends at punctuation, or where two values have no operator between them.
Terms take_terms(Lexer& lexer) {
  constexpr std::string_view kPunctuation = ",;{}[])|";
  Terms terms;
  for (bool after_value = false; kPunctuation.find(lexer.peek().text) == std::string_view::npos;) {
    const bool is_value =
        lexer.at(Token::Kind::kName) || lexer.at(Token::Kind::kNumber) || lexer.at("(");
    if (is_value && after_value) break;
    after_value = is_value;
    terms.push_back(take_term(lexer));
  }
  return terms;
}

/// The assembler lets only mov and cvt read a special register.
bool is_misplaced_special(std::string_view name, std::string_view mnemonic) {
  const SpecialRegister* special = find_special_register(name);
  return special != nullptr && special->bits > 1 && !mnemonic.starts_with("mov.") &&
         !mnemonic.starts_with("cvt.");
}

}  // namespace

std::optional<Sum> peek_sum(Lexer ahead, std::string_view mnemonic, const IsExternal& is_external) {
  const auto exceeds_ptx = [&](const Terms& terms, bool in_brackets) {
    unsigned names = 0;
    for (const Token& term : terms) {
      for (Lexer inner(term.text, ahead.file()); !inner.at(Token::Kind::kEnd); inner.take()) {
        const std::string_view text = inner.peek().text;
        if (text == "$") return true;
        if (!is_name(inner.peek())) continue;
        if (is_external(text) || is_misplaced_special(text, mnemonic) || ++names > 1) return true;
      }
    }
    return in_brackets && names == 1 &&
           (!is_name(terms[0]) || (terms.size() > 1 && terms[1].text == "-"));
  };
  const Token first = ahead.peek();
  Sum sum{.line = first.line, .in_brackets = ahead.previous().text == "["};
  const Terms terms = take_terms(ahead);
  const bool is_sum = exceeds_ptx(terms, sum.in_brackets);
  if (!terms.empty() && ahead.accept("[") && (is_sum || exceeds_ptx(take_terms(ahead), true))) {
    ahead.fail("an array cannot be indexed in this way; add an offset in bytes, as in [name + 16]");
  }
  if (!is_sum) return std::nullopt;

  sum.source = ahead.text_since(first);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const std::string text = on_one_line(terms[i].text);
    if (!is_name(terms[i])) {
      const std::size_t start = text.starts_with('$') && text != "$" ? text.find('(') : 0;
      sum.offset += text == "WARP_SZ" ? std::to_string(kWarpSize) : text.substr(start);
      continue;
    }
    const std::string_view before = i == 0 ? "+" : terms[i - 1].text;
    const std::string_view after = i + 1 == terms.size() ? "+" : terms[i + 1].text;
    if ((before != "+" && before != "-") || (after != "+" && after != "-")) {
      ahead.fail(fmt::format("'{}' can only be added or subtracted in '{}'", text, sum.written()));
    }
    sum.addends.push_back({text, is_external(text), before == "-"});
    sum.offset += '0';
  }
  return sum;
}

}  // namespace gpusim::ptx

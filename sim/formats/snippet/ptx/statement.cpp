#include "sim/formats/snippet/ptx/statement.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gpusim/error.h"
#include "sim/isa/ptx/special_registers.h"

namespace gpusim::snippet {
namespace {

using ptx::Token;

bool touches_previous(const Token& token) {
  const std::string_view previous = (&token - 1)->text;
  return previous.data() + previous.size() == token.text.data();
}

std::string spell(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (!text.empty() && !touches_previous(token)) text += ' ';
    text += token.text;
  }
  return text;
}

bool is_name(const Token& token) {
  return token.kind == Token::Kind::kName && token.text != "$" && token.text != "WARP_SZ";
}

class InstructionReader {
 public:
  InstructionReader(Tokens tokens, const InstructionContext& context)
      : tokens_(tokens), context_(context), statement_(verbatim(tokens)) {
    statement_.around = {""};
  }

  Statement read() && {
    if (text_at(0) == "@") {
      copy(1);
      read_operand();
    }
    do {
      statement_.mnemonic += text_at(at_);
      copy(1);
    } while (at_ < tokens_.size() && tokens_[at_].kind == Token::Kind::kDotted);
    while (at_ < tokens_.size()) read_operand();
    return std::move(statement_);
  }

 private:
  std::string_view text_at(std::size_t index) const {
    return index < tokens_.size() ? tokens_[index].text : "";
  }
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(context_.request.file, tokens_[at_].line, cause);
  }

  void copy(std::size_t count) {
    for (count = std::min(count, tokens_.size() - at_); count > 0; --count, ++at_) {
      if (at_ > 0 && !touches_previous(tokens_[at_])) statement_.around.back() += ' ';
      statement_.around.back() += tokens_[at_].text;
    }
  }

  std::size_t after_parentheses(std::size_t opening) const {
    int depth = 0;
    for (std::size_t at = opening; at < tokens_.size(); ++at) {
      depth += text_at(at) == "(" ? 1 : text_at(at) == ")" ? -1 : 0;
      if (depth == 0) return at + 1;
    }
    fail("a '(' is never closed");
  }

  /// The end of the name, number, group or $(...) that starts at `at`; `at` if there is none.
  std::size_t after_term(std::size_t at) const {
    const Token& token = tokens_[at];
    if (token.text == "$" && text_at(at + 1) == "(") return after_parentheses(at + 1);
    if (token.text == "(") {
      const bool opens_list =
          statement_.mnemonic.starts_with("call") && text_at(at + 1) != "(" &&
          (text_at(at - 1) == "," || text_at(at - 1).starts_with('.') || text_at(at - 1) == "call");
      return opens_list ? at : after_parentheses(at);
    }
    if (token.kind == Token::Kind::kNumber) return at + 1;
    if (token.kind != Token::Kind::kName) return at;
    const bool has_suffix = tokens_[at + 1].kind == Token::Kind::kDotted;
    return at + (has_suffix ? 2 : 1);
  }

  /// The end of the terms and operators that start here.
  std::size_t after_operand() const {
    constexpr std::string_view kPunctuation = ",;{}[]()|";
    bool after_operator = true;
    for (std::size_t at = at_;;) {
      const std::size_t end = after_term(at);
      if (end != at ? !after_operator : kPunctuation.find(text_at(at)) != std::string_view::npos) {
        return at;
      }
      after_operator = end == at;
      at = std::max(end, at + 1);
    }
  }

  const Symbol* symbol_named(std::string_view name) const {
    const auto found = context_.request.symbols.find(name);
    const auto& hidden = context_.hidden;
    const bool visible = found != context_.request.symbols.end() &&
                         std::find(hidden.begin(), hidden.end(), name) == hidden.end() &&
                         !statement_.mnemonic.starts_with("bra");
    return visible ? &found->second : nullptr;
  }

  /// The assembler lets only mov and cvt read a special register.
  bool is_misplaced_special(std::string_view name) const {
    const ptx::SpecialRegister* special = ptx::find_special_register(name);
    return special != nullptr && special->bits > 1 && !statement_.mnemonic.starts_with("mov.") &&
           !statement_.mnemonic.starts_with("cvt.");
  }

  /// Whether PTX has no way to write `operand`.
  bool needs_computing(Tokens operand, bool in_brackets) const {
    for (const Token& token : operand) {
      if (token.text == "$") return true;
      if (is_name(token) && (symbol_named(token.text) || is_misplaced_special(token.text))) {
        return true;
      }
    }
    const auto names = std::count_if(operand.begin(), operand.end(), is_name);
    if (names != 1 || !in_brackets) return names > 1;
    return !is_name(operand[0]) || (operand.size() > 1 && operand[1].text == "-");
  }

  void read_operand() {
    const std::size_t end = after_operand();
    const Tokens operand = tokens_.subspan(at_, end - at_);
    const bool in_brackets = text_at(at_ - 1) == "[";
    if (!needs_computing(operand, in_brackets)) return copy(std::max<std::size_t>(end - at_, 1));
    Sum sum{.index = context_.sums.size(), .written = spell(operand), .in_brackets = in_brackets};
    if (text_at(end) == "[" || (in_brackets && at_ > 2 && is_name(tokens_[at_ - 2]))) {
      fail("an array cannot be indexed in this way; add an offset in bytes, as in [name + 16]");
    }
    sum.offset = parse_offset(split_off_names(end, sum), sum);
    statement_.around.back() += text_at(at_ - 1) == "@" ? "" : " ";
    statement_.sums.push_back(&context_.sums.emplace_back(std::move(sum)));
    statement_.around.emplace_back(tokens_[end].kind == Token::Kind::kSymbol ? "" : " ");
    at_ = end;
  }

  /// Moves the names into `sum`, and returns the rest as an expression with 0 in their places.
  std::string split_off_names(std::size_t end, Sum& sum) const {
    std::string rest;
    for (std::size_t at = at_, next = 0; at < end; at = next) {
      next = std::max(after_term(at), at + 1);
      const std::size_t first = text_at(at) == "$" && next > at + 1 ? at + 1 : at;
      const std::string term = spell(tokens_.subspan(first, next - first));
      if (!is_name(tokens_[at])) {
        rest += term == "WARP_SZ" ? std::to_string(context_.request.shape.warp_size) : term;
        continue;
      }
      const auto is_sign = [&](std::size_t i) { return text_at(i) == "+" || text_at(i) == "-"; };
      if ((at != at_ && !is_sign(at - 1)) || (next != end && !is_sign(next))) {
        fail(fmt::format("'{}' can only be added or subtracted in '{}'", term, sum.written));
      }
      sum.addends.push_back({term, symbol_named(term), text_at(at - 1) == "-"});
      rest += '0';
    }
    return rest;
  }

  Expression parse_offset(const std::string& text, const Sum& sum) const {
    const auto explain = [&](const Error& error) {
      return fmt::format("in '{:.80}': {}", sum.written, error.cause());
    };
    try {
      Expression offset = parse_expression(text);
      check_divisors(offset, context_.request.shape);
      return offset;
    } catch (const UnsupportedError& error) {
      throw UnsupportedError(context_.request.file, tokens_[at_].line, explain(error));
    } catch (const InputError& error) {
      fail(explain(error));
    }
  }

  Tokens tokens_;
  const InstructionContext& context_;
  Statement statement_;
  std::size_t at_ = 0;
};

}  // namespace

std::string Statement::spelled_with(std::span<const std::string> operands) const {
  std::string text = around.front();
  for (std::size_t i = 0; i < operands.size(); ++i) text += operands[i] + around[i + 1];
  return text;
}

bool Statement::ends_thread(bool in_kernel) const {
  return mnemonic == "exit" || (in_kernel && (mnemonic == "ret" || mnemonic == "ret.uni"));
}

Statement verbatim(Tokens tokens) {
  const std::string text = spell(tokens);
  return {.line = tokens.front().line, .written = text, .around = {text}};
}

Statement read_instruction(Tokens tokens, const InstructionContext& context) {
  return InstructionReader(tokens, context).read();
}

}  // namespace gpusim::snippet

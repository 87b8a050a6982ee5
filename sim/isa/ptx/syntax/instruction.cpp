#include "sim/isa/ptx/syntax/instruction.h"

#include <utility>

#include "sim/isa/ptx/syntax/expression.h"

namespace gpusim::ptx {
namespace {

using Kind = Operand::Kind;

bool at_name(const Lexer& lexer) { return lexer.at(Token::Kind::kName) && !lexer.at("WARP_SZ"); }

// Whether the prefix operator ahead applies to a name rather than to a constant.
bool prefixes_name(const Lexer& lexer) {
  Lexer ahead = lexer;
  ahead.take();
  return at_name(ahead);
}

struct OperandParser {
  Lexer& lexer;
  const OperandExtension& extension;
  const std::string& mnemonic;

  Operand guard() const {
    if (auto extended = extension ? extension(mnemonic) : std::nullopt) return *extended;
    const bool negated = lexer.accept("!");
    return {.kind = Kind::kName,
            .negated = negated,
            .name = lexer.expect(Token::Kind::kName, "a predicate")};
  }

  Operand scalar() const {
    if (auto extended = extension ? extension(mnemonic) : std::nullopt) return *extended;
    return parse_scalar(lexer);
  }

  Operand group(Kind kind, std::string_view closing) const {
    const Lexer::Nesting nesting(lexer);
    Operand whole{.kind = kind};
    if (kind == Kind::kList && lexer.accept(closing)) return whole;
    do {
      whole.parts.push_back(operand(false));
    } while (lexer.accept(","));
    lexer.expect(closing);
    return whole;
  }

  Operand operand(bool in_call) const {
    if (lexer.accept("{")) return group(Kind::kVector, "}");
    if (in_call && lexer.accept("(")) return group(Kind::kList, ")");
    if (!lexer.accept("[")) return scalar();
    Operand address = group(Kind::kAddress, "]");
    lexer.accept(".unified");
    return address;
  }
};

}  // namespace

Operand parse_scalar(Lexer& lexer) {
  Operand operand{.kind = Kind::kName};
  if ((lexer.at("!") || lexer.at("-")) && prefixes_name(lexer)) {
    (lexer.take().text == "!" ? operand.negated : operand.minus) = true;
  }
  if (!at_name(lexer)) {
    if (lexer.at(Token::Kind::kNumber) || lexer.at("WARP_SZ")) return parse_constant(lexer);
    for (const std::string_view start : {"(", "-", "+", "!", "~"}) {
      if (lexer.at(start)) return parse_constant(lexer);
    }
    lexer.fail_expecting("an operand");
  }
  operand.name = lexer.take().text;
  if (operand.name == "_") return {.kind = Kind::kSink};
  if (lexer.at(Token::Kind::kDotted)) operand.suffix = lexer.take().text.substr(1);
  if (lexer.at("+") || lexer.at("-")) {
    operand.value = parse_integer(lexer);
  } else if (lexer.accept("[")) {
    const Lexer::Nesting nesting(lexer);
    operand.kind = Kind::kElement;
    operand.parts.push_back(parse_scalar(lexer));
    lexer.expect("]");
  }
  return operand;
}

Instruction parse_instruction(Lexer& lexer, const Token& first, const OperandExtension& extension) {
  Instruction instruction{.line = first.line};
  const OperandParser parser{lexer, extension, instruction.mnemonic};
  if (first.text == "@") {
    instruction.guard = parser.guard();
    instruction.mnemonic = lexer.expect(Token::Kind::kName, "an instruction");
  } else {
    instruction.mnemonic = first.text;
  }
  const bool is_call = instruction.mnemonic == "call";
  while (lexer.at(Token::Kind::kDotted)) instruction.mnemonic += lexer.take().text;
  if (!lexer.at(";")) {
    do {
      Operand operand = parser.operand(is_call);
      if (lexer.accept("|")) {
        operand = {.kind = Kind::kPair, .parts = {std::move(operand), parser.scalar()}};
      }
      instruction.operands.push_back(std::move(operand));
    } while (lexer.accept(","));
  }
  lexer.expect(";");
  instruction.text = first.written.empty() ? lexer.text_since(first) : first.written;
  return instruction;
}

}  // namespace gpusim::ptx

#include "sim/isa/ptx/linking/top_level.h"

#include "gpusim/error.h"
#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::ptx {
namespace {

using ItemKind = TopLevelItem::Kind;

Token take_within_item(Lexer& lexer) {
  if (lexer.at(Token::Kind::kEnd)) lexer.fail_expecting("the rest of a declaration");
  return lexer.take();
}

/// Takes one token, or all from an opening bracket to its closing one.
void skip_balanced(Lexer& lexer) {
  int depth = 0;
  do {
    depth += lexer.at("{") || lexer.at("(") ? 1 : lexer.at("}") || lexer.at(")") ? -1 : 0;
    take_within_item(lexer);
  } while (depth > 0);
}

TopLevelItem::Linkage take_linkage(Lexer& lexer) {
  using enum TopLevelItem::Linkage;
  if (lexer.accept(".extern")) return kExtern;
  if (lexer.accept(".visible")) return kVisible;
  return lexer.accept(".weak") || lexer.accept(".common") ? kWeak : kLocal;
}

void take_function(Lexer& lexer, const Token& first, TopLevelItem& item) {
  item.kind = lexer.take().text == ".entry" ? ItemKind::kKernel : ItemKind::kFunction;
  while (!lexer.at(Token::Kind::kName)) skip_balanced(lexer);
  item.names = {lexer.peek().text};
  while (!lexer.at("{") && !lexer.at(";")) {
    if (lexer.accept(".pragma")) {  // Its semicolon does not end the function.
      while (!lexer.at(";")) take_within_item(lexer);
    }
    skip_balanced(lexer);
  }
  item.heading = lexer.text_since(first);
  item.is_definition = lexer.at("{");
  skip_balanced(lexer);
}

void take_variables(Lexer& lexer, TopLevelItem& item) {
  item.kind = ItemKind::kVariable;
  item.is_definition = item.linkage != TopLevelItem::Linkage::kExtern;
  do {
    while (!lexer.at(Token::Kind::kName)) skip_balanced(lexer);
    item.names.push_back(lexer.peek().text);
    while (!lexer.at(",") && !lexer.at(";")) skip_balanced(lexer);
  } while (lexer.take().text == ",");
}

void take_section(Lexer& lexer, TopLevelItem& item) {
  item.kind = ItemKind::kStrings;
  while (take_within_item(lexer).text != "}") {
    if (lexer.at(":")) item.names.push_back(lexer.previous().text);
  }
}

void take_rest_of_line(Lexer& lexer) {
  const int line = lexer.take().line;
  while (lexer.peek().line == line && !lexer.at(Token::Kind::kEnd)) lexer.take();
}

void take_header(Lexer& lexer, TopLevel& top) {
  if (!lexer.accept(".version")) lexer.fail_expecting(".version, with which PTX starts");
  top.version = lexer.expect(Token::Kind::kNumber, "a version such as 8.0");
  lexer.expect(".target");
  const std::optional<Target> target = parse_target_name(lexer.peek().text);
  if (!target) lexer.fail_expecting("a target such as sm_80");
  top.target = *target;
  do {
    lexer.take();
  } while (lexer.accept(","));
  if (lexer.accept(".address_size") && !lexer.accept("64"))
    throw UnsupportedError(lexer.file(), lexer.peek().line, "gpusim links only .address_size 64");
}

}  // namespace

TopLevel split_top_level(std::string_view text, const std::string& file) {
  Lexer lexer(text, file);
  TopLevel top;
  take_header(lexer, top);
  while (!lexer.at(Token::Kind::kEnd)) {
    const Token first = lexer.peek();
    TopLevelItem item{.linkage = take_linkage(lexer)};
    if (lexer.at(".entry") || lexer.at(".func")) {
      take_function(lexer, first, item);
    } else if (lexer.accept(".section")) {
      const bool is_needed = lexer.at(".debug_str");
      take_section(lexer, item);
      if (!is_needed) continue;
    } else if (lexer.at(".file") || lexer.at(".loc")) {
      take_rest_of_line(lexer);
    } else if (lexer.at(".alias") || lexer.at(".pragma")) {
      while (take_within_item(lexer).text != ";") {
      }
    } else {
      take_variables(lexer, item);
    }
    item.text = lexer.text_since(first);
    top.items.push_back(std::move(item));
  }
  return top;
}

}  // namespace gpusim::ptx

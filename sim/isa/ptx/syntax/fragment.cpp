#include "sim/isa/ptx/syntax/fragment.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gpusim/error.h"
#include "sim/isa/ptx/reach.h"
#include "sim/isa/ptx/syntax/parser.h"

namespace gpusim::ptx {
namespace {

bool at_any(const Lexer& lexer, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), lexer.peek().text) != words.end();
}

/// Refuses what no fragment may hold anywhere. The parser then meets no error of the lexer's.
void check_tokens(std::string_view text, const Surroundings& surroundings) {
  try {
    for (Lexer lexer(text, surroundings.file); !lexer.at(Token::Kind::kEnd); lexer.take()) {
      const std::string_view word = lexer.peek().text;
      if (word.starts_with("%$") || word.starts_with("$$")) {
        lexer.fail("names that start with %$ or $$ are gpusim's own");
      }
      if (!at_any(lexer, {".version", ".target", ".address_size", ".entry", ".section"})) continue;
      lexer.fail(fmt::format(
          "'code' is the inside of a kernel, so it has no {}; give a whole module as 'module'",
          word));
    }
  } catch (const InputError& error) {
    std::size_t start = 0;
    for (int line = 1; line < error.line(); ++line) start = text.find('\n', start) + 1;
    throw InputError(surroundings.file, surroundings.line_at(start), error.cause());
  }
}

/// Notes each statement as Parser takes it. All of a statement counts as its first line.
class FragmentParser : Parser {
 public:
  FragmentParser(std::string_view text, const Surroundings& surroundings)
      : Parser(text, surroundings.file), text_(text), surroundings_(surroundings) {
    module_.target = surroundings.target;
  }

  Fragment read() && {
    Function kernel{
        .name = "$$kernel", .is_kernel = true, .has_body = true, .scopes = {LexicalScope{}}};
    while (!lexer_.at(Token::Kind::kEnd)) {
      if (lexer_.at("}")) fail(lexer_.peek(), "this '}' closes nothing");
      if (at_any(lexer_, {".const", ".global", ".shared", ".func", ".extern", ".visible", ".weak",
                          ".common", ".alias"})) {
        parse_definition();
      } else {
        into_ = at_any(lexer_, {".reg", ".local", ".param"}) ? &out_.declarations : &out_.body;
        parse_item(kernel, 0);
      }
    }
    define(std::move(kernel));
    out_.module = finish();
    return std::move(out_);
  }

 private:
  int line_of(const Token& token) const {
    return surroundings_.line_at(token.text.data() - text_.data());
  }
  [[noreturn]] void fail(const Token& token, const std::string& cause) const {
    throw InputError(surroundings_.file, line_of(token), cause);
  }

  /// Returns the first token of a statement, which one of `ends` must follow.
  Token start_statement(std::initializer_list<std::string_view> ends) {
    for (Lexer ahead = lexer_; !at_any(ahead, ends);) {
      const Token last = ahead.take();
      if (ahead.at(Token::Kind::kEnd))
        fail(last, fmt::format("expected ';' after '{:.40}'", last.text));
    }
    lexer_.count_as_line(line_of(lexer_.peek()));
    return lexer_.peek();
  }

  void parse_definition() {
    const Token first = start_statement({";", "{"});
    Definition& definition = out_.definitions.emplace_back(Definition{{first.line, first.text}});
    into_ = &definition.body;
    parse_top_level();
    if (definition.function.empty()) definition.head.source = lexer_.text_since(first);
  }

  void parse_block(Function& function, std::uint32_t scope) override {
    constexpr unsigned kMaxDepth = 200;
    const Token opening = open_braces_.emplace_back(lexer_.previous());
    if (open_braces_.size() > kMaxDepth)
      fail(opening, fmt::format("nested more than {} deep", kMaxDepth));
    if (scope == 0) {
      Definition& definition = out_.definitions.back();
      definition.head.source = {definition.head.source.data(), opening.text.data()};
      definition.function = function.name;
    }
    if (scope != 0) into_->push_back({line_of(opening), "{"});
    Parser::parse_block(function, scope);
    if (scope != 0) into_->push_back({line_of(lexer_.previous()), "}"});
    open_braces_.pop_back();
  }

  void parse_item(Function& function, std::uint32_t scope) override {
    if (lexer_.at(Token::Kind::kEnd)) fail(open_braces_.back(), "this '{' is never closed");
    if (lexer_.at("{")) return Parser::parse_item(function, scope);
    // These come with a compiler's output, but reports must name the fragment's own lines.
    if (at_any(lexer_, {".loc", ".file"})) return lexer_.skip_line();
    Lexer second = lexer_;
    second.take();
    const Token first = start_statement({second.at(":") ? ":" : ";"});
    Statement statement{first.line};
    extension_ = [&](std::string_view mnemonic) {
      return parse_sum(mnemonic, function, scope, statement);
    };
    const std::size_t earlier = function.instructions.size();
    Parser::parse_item(function, scope);
    extension_ = nullptr;
    statement.source = lexer_.text_since(first);
    if (function.instructions.size() != earlier)
      statement.mnemonic = function.instructions.back().mnemonic;
    into_->push_back(std::move(statement));
  }

  std::optional<Operand> parse_sum(std::string_view mnemonic, const Function& function,
                                   std::uint32_t scope, Statement& statement) {
    Lexer ahead = lexer_;
    ahead.count_as_line(line_of(ahead.peek()));
    std::optional<Sum> sum = peek_sum(ahead, mnemonic, [&](std::string_view name) {
      return surroundings_.is_external(name) && !mnemonic.starts_with("bra") &&
             find_variable(module_, function, scope, name) == nullptr &&
             !(mnemonic.starts_with("call") && module_.function_index.contains(name));
    });
    if (!sum) return std::nullopt;
    lexer_.take_as_one(sum->source);
    sum->stand_in = fmt::format("%$sum{}", out_.sums.size());
    statement.sums.push_back(&out_.sums.emplace_back(std::move(*sum)));
    return Operand{.kind = Operand::Kind::kName, .name = out_.sums.back().stand_in};
  }

  std::string_view text_;
  const Surroundings& surroundings_;
  Fragment out_;
  std::vector<Statement>* into_ = nullptr;
  std::vector<Token> open_braces_;
};

}  // namespace

std::string Statement::written_with(std::span<const std::string> operands) const {
  std::string text;
  const char* done = source.data();
  for (std::size_t i = 0; i < sums.size(); ++i) {
    text += on_one_line({done, sums[i]->source.data()});
    text.append(text.ends_with('@') ? "" : " ").append(operands[i]);
    done = sums[i]->source.data() + sums[i]->source.size();
  }
  return text + on_one_line({done, source.data() + source.size()});
}

Fragment parse_fragment(std::string_view text, const Surroundings& surroundings) {
  check_tokens(text, surroundings);
  return FragmentParser(text, surroundings).read();
}

}  // namespace gpusim::ptx

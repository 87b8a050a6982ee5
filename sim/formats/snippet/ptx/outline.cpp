#include "sim/formats/snippet/ptx/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "gpusim/error.h"

namespace gpusim::snippet {
namespace {

using ptx::Token;

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), token.text) != words.end();
}

/// With the lines of the trace. The last token is the end.
std::vector<Token> tokenize(const Request& request) {
  const std::string_view code = *request.launch.code;
  std::vector<Token> tokens;
  try {
    for (ptx::Lexer lexer(code, request.file); tokens.empty() || !tokens.back().text.empty();) {
      Token& token = tokens.emplace_back(lexer.take());
      token.line = request.lines.line_at(token.text.data() - code.data());
    }
  } catch (const InputError& error) {
    std::size_t start = 0;
    for (int line = 1; line < error.line(); ++line) start = code.find('\n', start) + 1;
    throw InputError(request.file, request.lines.line_at(start), error.cause());
  }
  return tokens;
}

class Outliner {
 public:
  explicit Outliner(const Request& request)
      : request_(request), tokens_(tokenize(request)), rest_(tokens_) {}

  Outline read() && {
    for (const Token& token : tokens_) check_allowed(token);
    while (!at_end()) read_outermost();
    return std::move(outline_);
  }

 private:
  bool at_end() const { return rest_.size() == 1; }
  [[noreturn]] void fail(const Token& token, const std::string& cause) const {
    throw InputError(request_.file, token.line, cause);
  }

  Tokens take(std::size_t count) { return std::exchange(rest_, rest_.subspan(count)).first(count); }
  /// How many tokens come before the first of `words`.
  std::size_t distance_to(std::initializer_list<std::string_view> words) const {
    const auto found = std::find_if(rest_.begin(), rest_.end(),
                                    [&](const Token& token) { return is_one_of(token, words); });
    if (found == rest_.end()) {
      const Token& last = rest_[rest_.size() - 2];
      fail(last, fmt::format("expected ';' after '{:.40}'", last.text));
    }
    return found - rest_.begin();
  }
  Tokens take_statement() { return take(distance_to({";"}) + 1); }

  /// The names that it declares hide those of the trace.
  Statement declaration(Tokens tokens) {
    for (const Token& token : tokens) {
      if (token.text == "=") break;
      if (request_.symbols.contains(token.text)) hidden_.push_back(token.text);
    }
    return verbatim(tokens);
  }

  void read_outermost() {
    const Token& first = rest_.front();
    if (is_one_of(first, {".reg", ".local", ".param"})) {
      outline_.declarations.push_back(declaration(take_statement()));
    } else if (is_one_of(first, {".const", ".global", ".shared", ".func", ".extern", ".visible",
                                 ".weak", ".common", ".alias"})) {
      read_definition();
    } else if (first.text == "}") {
      fail(first, "this '}' closes nothing");
    } else {
      read_statement(outline_.body);
    }
  }

  void check_allowed(const Token& token) const {
    if (token.text.starts_with("%$") || token.text.starts_with("$$")) {
      fail(token, "names that start with %$ or $$ are gpusim's own");
    }
    if (!is_one_of(token, {".version", ".target", ".address_size", ".entry", ".section"})) return;
    fail(token, fmt::format("'code' is the inside of a kernel, so it has no {}; give a whole "
                            "module as 'module'",
                            token.text));
  }

  void read_definition() {
    const Tokens head = rest_.first(distance_to({";", "{", "="}));
    Definition definition;
    if (rest_[head.size()].text != "{") {
      definition.head = declaration(take_statement());
    } else {
      const std::size_t outer = hidden_.size();
      definition.head = declaration(take(head.size()));
      definition.function = function_name(head);
      read_block(definition.body);
      hidden_.resize(outer);
    }
    outline_.definitions.push_back(std::move(definition));
  }

  std::string_view function_name(Tokens head) const {
    int depth = 0;
    for (const Token& token : head) {
      depth += token.text == "(" ? 1 : token.text == ")" ? -1 : 0;
      if (depth == 0 && token.kind == Token::Kind::kName) return token.text;
    }
    fail(head.front(), "expected a name before '{'");
  }

  /// Takes a pair of braces, and adds what is between them.
  void read_block(Statements& into) {
    constexpr unsigned kMaxDepth = 200;
    const Token& opening = take(1).front();
    if (++depth_ > kMaxDepth) fail(opening, fmt::format("nested more than {} deep", kMaxDepth));
    const std::size_t outer = hidden_.size();
    while (rest_.front().text != "}") {
      if (at_end()) fail(opening, "this '{' is never closed");
      read_statement(into);
    }
    take(1);
    hidden_.resize(outer);
    --depth_;
  }

  void read_statement(Statements& into) {
    const Token& first = rest_.front();
    if (first.text == "{") {
      into.push_back(verbatim(rest_.first(1)));
      read_block(into);
      into.push_back(verbatim({&rest_.front() - 1, 1}));
    } else if (is_one_of(first, {".loc", ".file"})) {  // Pasted from a compiler's output.
      while (!at_end() && rest_.front().line == first.line) take(1);
    } else if (first.kind == Token::Kind::kDotted) {
      into.push_back(declaration(take_statement()));
    } else if (rest_[1].text == ":") {
      into.push_back(verbatim(take(2)));
    } else {
      into.push_back(read_instruction(take_statement(), {request_, hidden_, outline_.sums}));
    }
  }

  const Request& request_;
  std::vector<Token> tokens_;
  Tokens rest_;
  std::vector<std::string_view> hidden_;
  unsigned depth_ = 0;
  Outline outline_;
};

}  // namespace

Outline outline_of(const Request& request) { return Outliner(request).read(); }

}  // namespace gpusim::snippet

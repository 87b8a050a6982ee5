#include "sim/isa/ptx/syntax/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "gpusim/error.h"

namespace gpusim::ptx {
namespace {

constexpr unsigned kMaxNesting = 256;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool continues_word(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

}  // namespace

Lexer::Lexer(std::string_view text, const std::string& file) : text_(text), file_(file) {
  // Editors add a byte-order mark, and the driver's copy of a module ends in NUL.
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  text_ = text_.substr(0, text_.find_last_not_of(std::string_view("\0\r\n", 3)) + 1);
  advance();
}

Token Lexer::take() {
  previous_ = token_;
  advance();
  return previous_;
}

void Lexer::take_as_one(std::string_view text) {
  while (token_.text.data() < text.data() + text.size()) take();
  previous_.text = text;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (accept(text)) return;
  // What is missing belongs after the previous token, which may be many lines up.
  const std::string found =
      at(Token::Kind::kEnd) ? "the end of the file" : fmt::format("'{:.40}'", token_.text);
  throw InputError(
      file_, previous_.line,
      fmt::format("expected '{}' after '{:.40}', found {}", text, previous_.text, found));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return take().text;
}

std::string_view Lexer::text_since(const Token& first) const {
  return {first.text.data(), previous_.text.data() + previous_.text.size()};
}

std::string_view Lexer::rest_of_line() const {
  return text_.substr(position_, text_.find('\n', position_) - position_);
}

void Lexer::skip_line() {
  position_ += rest_of_line().size();
  advance();
}

void Lexer::count_as_line(int line) {
  token_.line = line_ = line;
  marked_ = true;
}

void Lexer::fail(const std::string& cause) const { throw InputError(file_, token_.line, cause); }

void Lexer::fail_expecting(std::string_view what) const {
  if (at(Token::Kind::kEnd)) fail(fmt::format("expected {}, found the end of the file", what));
  fail(fmt::format("expected {}, found '{:.40}'", what, token_.text));
}

Lexer::Nesting::Nesting(Lexer& lexer) : lexer_(lexer) {
  if (lexer.depth_ == kMaxNesting) lexer.fail(fmt::format("nested more than {} deep", kMaxNesting));
  ++lexer.depth_;
}

void Lexer::read_line_mark(std::string_view comment) {
  const char* const end = comment.data() + comment.size();
  const char* const after = std::from_chars(comment.data() + kLineMark.size(), end, line_).ptr;
  written_ = {after == end ? end : after + 1, end};
  marked_ = true;
}

void Lexer::skip_blanks_and_comments() {
  while (true) {
    const char c = look();
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      line_ += c == '\n' && !marked_ ? 1 : 0;
      ++position_;
    } else if (c == '/' && look(1) == '/') {
      const std::string_view comment = rest_of_line();
      if (comment.starts_with(kLineMark)) read_line_mark(comment);
      position_ += comment.size();
    } else if (c == '/' && look(1) == '*') {
      const std::size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos) throw InputError(file_, line_, "this comment never ends");
      if (!marked_) line_ += std::count(text_.begin() + position_, text_.begin() + end, '\n');
      position_ = end + 2;
    } else {
      return;
    }
  }
}

void Lexer::skip_word() {
  while (continues_word(look())) ++position_;
}

void Lexer::skip_number() {
  const bool decimal = look() != '0' || !is_letter(look(1)) || (look(1) | ' ') == 'e';
  while (continues_word(look()) || (decimal && look() == '.')) {
    const bool signed_exponent =
        decimal && (look() | ' ') == 'e' && (look(1) == '+' || look(1) == '-');
    position_ += signed_exponent ? 2 : 1;
  }
}

void Lexer::skip_string() {
  for (++position_; look() != '"'; position_ += look() == '\\' && look(1) != '\n' ? 2 : 1) {
    if (position_ >= text_.size() || look() == '\n') {
      throw InputError(file_, line_, "this string never ends");
    }
  }
  ++position_;
}

Token::Kind Lexer::skip_token() {
  if (position_ >= text_.size()) return Token::Kind::kEnd;
  const char c = look();
  if (is_digit(c)) return skip_number(), Token::Kind::kNumber;
  if (c == '"') return skip_string(), Token::Kind::kString;
  if (continues_word(c) || (c == '%' && continues_word(look(1)))) {
    ++position_;
    skip_word();
    return Token::Kind::kName;
  }
  if (c == '.' && continues_word(look(1))) {
    do {
      position_ += look() == '.' ? 1 : 2;
      skip_word();
    } while (look() == ':' && look(1) == ':');
    return Token::Kind::kDotted;
  }
  for (const std::string_view pair : {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}) {
    if (c == pair[0] && look(1) == pair[1]) return position_ += 2, Token::Kind::kSymbol;
  }
  if (c < '!' || c > '~') {
    throw InputError(file_, line_,
                     fmt::format("byte {:#04x} is not PTX text", static_cast<std::uint8_t>(c)));
  }
  ++position_;
  return Token::Kind::kSymbol;
}

void Lexer::advance() {
  skip_blanks_and_comments();
  const std::size_t start = position_;
  token_.kind = skip_token();
  token_.text = text_.substr(start, position_ - start);
  token_.line = line_;
  token_.written = written_;
}

std::string on_one_line(std::string_view text) {
  const std::string no_file;
  std::string line;
  const char* end = text.data();
  for (Lexer lexer(text, no_file); !lexer.at(Token::Kind::kEnd);) {
    const std::string_view token = lexer.take().text;
    line.append(token.data() == end ? "" : " ").append(token);
    end = token.data() + token.size();
  }
  return line;
}

}  // namespace gpusim::ptx

// Splits PTX into tokens, one ahead of the parser.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpusim::ptx {

/// A comment "//gpusim:line 12 TEXT" makes all up to the next such comment count as line 12, and as
/// written as TEXT. Line 0 is code that gpusim generated, which reports leave out.
inline constexpr std::string_view kLineMark = "//gpusim:line ";

struct Token {
  enum class Kind : std::uint8_t {
    kEnd,
    kName,
    kDotted,  ///< A directive or modifier, with its dot.
    kNumber,
    kString,  ///< With its quotes.
    kSymbol,
  };

  Kind kind = Kind::kEnd;
  std::string_view text;
  int line = 1;
  std::string_view written;  ///< The TEXT of the line mark that is in force.
};

class Lexer {
 public:
  Lexer(std::string_view text, const std::string& file);

  const Token& peek() const { return token_; }
  const Token& previous() const { return previous_; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool at(std::string_view text) const { return token_.text == text; }
  Token take();
  /// Takes the tokens of `text`, which starts at the next one, as if they were one.
  void take_as_one(std::string_view text);
  /// Takes the next token if it is `text`.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// `what` describes the token for the error message.
  std::string_view expect(Token::Kind kind, std::string_view what);
  /// The text from the start of `first` to the end of the last token taken.
  std::string_view text_since(const Token& first) const;
  /// What follows the next token on its line.
  std::string_view rest_of_line() const;
  /// Drops the next token and the rest of its line, which need not be PTX.
  void skip_line();
  /// Gives this line to the next token and all after it.
  void count_as_line(int line);

  const std::string& file() const { return file_; }
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

  /// Held while parsing anything that nests, so that no input can exhaust the stack.
  class Nesting {
   public:
    explicit Nesting(Lexer& lexer);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --lexer_.depth_; }

   private:
    Lexer& lexer_;
  };

 private:
  char look(std::size_t ahead = 0) const {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
  }
  void read_line_mark(std::string_view comment);
  void skip_blanks_and_comments();
  void skip_word();
  void skip_number();
  void skip_string();
  Token::Kind skip_token();
  void advance();

  std::string_view text_;
  const std::string& file_;
  std::size_t position_ = 0;
  int line_ = 1;
  bool marked_ = false;
  std::string_view written_;
  Token token_;
  Token previous_;
  unsigned depth_ = 0;
};

/// The tokens of `text`, with one space for the blanks and comments that precede each.
std::string on_one_line(std::string_view text);

}  // namespace gpusim::ptx

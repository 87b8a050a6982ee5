// What the readers of triton.h and cute.h share. Not for use elsewhere.
#pragma once

#include <algorithm>
#include <charconv>

#include "gpusim/layout/named_values.h"

namespace gpusim::text_detail {

/// Takes tokens off a text, and skips the white space between them.
class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) { advance(0); }

  bool at(std::string_view token) const { return rest().starts_with(token); }
  bool at_end() const { return rest().empty(); }

  bool accept(std::string_view token) {
    if (!at(token)) return false;
    advance(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting("'" + std::string(token) + "'");
  }
  void expect_end() const {
    if (!at_end()) fail_expecting("the end");
  }

  /// Letters, digits and underscores.
  std::string_view word() {
    const std::string_view all = rest();
    const std::size_t length = std::find_if_not(all.begin(), all.end(), is_in_word) - all.begin();
    if (length == 0) fail_expecting("a name");
    advance(length);
    return all.substr(0, length);
  }

  std::int32_t number(std::int32_t min = 0, std::int32_t max = INT32_MAX) {
    const std::string_view all = rest();
    std::int32_t value = 0;
    const auto parsed = std::from_chars(all.data(), all.data() + all.size(), value);
    if (parsed.ec != std::errc() || value < min || value > max) {
      fail_expecting("a number from " + std::to_string(min) + " to " + std::to_string(max));
    }
    advance(parsed.ptr - all.data());
    return value;
  }

  /// Calls `read_item` for each item up to `close`. A comma may follow the last.
  template <class ReadItem>
  void items(std::string_view close, ReadItem read_item) {
    while (!accept(close)) {
      read_item();
      if (!accept(",") && !at(close)) fail_expecting("',' or '" + std::string(close) + "'");
    }
  }

  [[noreturn]] void fail_expecting(const std::string& wanted) const {
    constexpr std::size_t kQuoted = 16;
    const std::string found(rest().substr(0, std::min(kQuoted, rest().find('\n'))));
    throw LayoutError("expected " + wanted + " at character " + std::to_string(position_ + 1) +
                      ", found " + (at_end() ? "the end" : "'" + found + "'"));
  }

 private:
  static bool is_in_word(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  }
  std::string_view rest() const { return text_.substr(position_); }
  void advance(std::size_t length) {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_ + length), text_.size());
  }

  std::string_view text_;
  std::size_t position_ = 0;
};

/// `show(0)` to `show(count - 1)`, with `separator` between them.
template <class Show>
std::string joined(std::size_t count, std::string_view separator, Show show) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text.append(i == 0 ? "" : separator).append(show(i));
  return text;
}

}  // namespace gpusim::text_detail

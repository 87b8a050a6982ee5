// Pieces of an HTML page. Text gets in only by being escaped, so it can never become markup.
#pragma once

#include <string>
#include <string_view>

namespace gpusim::html {

class Markup {
 public:
  Markup() = default;
  /// Implicit, so that plain text stands wherever markup may.
  Markup(std::string_view text);
  Markup(const std::string& text) : Markup(std::string_view(text)) {}
  Markup(const char* text) : Markup(std::string_view(text)) {}

  /// `tag` is ours, and may have attributes: "td class='count'". The tooltip may be anybody's.
  friend Markup element(const char* tag, const Markup& content, std::string_view tooltip);

  Markup& operator+=(const Markup& more) {
    html_ += more.html_;
    return *this;
  }
  const std::string& html() const { return html_; }

 private:
  std::string html_;
};

Markup element(const char* tag, const Markup& content, std::string_view tooltip = {});
inline Markup operator+(Markup left, const Markup& right) { return left += right; }

/// A whole page, which needs no other file and runs no script.
std::string page(const Markup& title, const Markup& body);

}  // namespace gpusim::html

// A layout as SVG: each view's two pictures side by side. All text in it is our own.
#include <fmt/core.h>

#include "sim/isa/layout/modifiers.h"
#include "sim/isa/layout/picture.h"

namespace gpusim::layout {
namespace {

constexpr unsigned kMargin = 16;
constexpr unsigned kLineHeight = 18;
constexpr unsigned kLetterWidth = 8;  // Of a monospaced font of 13 pixels, rounded up.

/// Eight hues, in a shade for each eight numbers of 32. Dark text is legible on all of them.
const char* fill_of(int colour) {
  static constexpr std::array<const char*, 32> kFills{
      "#ffd9d9", "#ffe8c7", "#fbf7c0", "#d5f5cd", "#ccf3f0", "#d3e4ff", "#e5d9ff", "#fbd7f1",
      "#ffbcbc", "#ffd59b", "#f3ec8f", "#b2eaa4", "#a2e6e1", "#b0cdff", "#cfb9ff", "#f5b5e3",
      "#fb9f9f", "#fbc070", "#e6dc62", "#90da7e", "#7ad5ce", "#90b7fb", "#ba9dfb", "#ec96d3",
      "#ee8585", "#efa94a", "#d2c73e", "#72c55e", "#56c0b8", "#76a2f0", "#a786f0", "#de7cc2"};
  return kFills[colour % kFills.size()];
}

class Canvas {
 public:
  void add_lines(const std::string& lines, bool bold = false) {
    for (const std::string& line : split(lines, "\n")) {
      add_text(kMargin, bottom_, line, bold ? R"( font-weight="bold")" : "");
      bottom_ += kLineHeight;
    }
  }

  void add_view(const View& view) {
    bottom_ += kLineHeight;
    add_lines(heading_of(view), true);
    unsigned left = kMargin;
    std::size_t rows = 0;
    for (const Picture& picture : pictures_of(view)) {
      left = add_picture(left, picture) + 2 * kMargin;
      rows = std::max(rows, picture.labels.size());
    }
    bottom_ += (rows + 1) * kLineHeight;
  }

  std::string finish(const std::string& title) const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
        R"(font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13">)"
        "\n<title>{2}</title>\n"
        R"(<rect width="{0}" height="{1}" fill="white"/>)"
        "\n{3}</svg>\n",
        right_ + kMargin, bottom_ + kMargin, title, body_);
  }

 private:
  /// Returns where it ends on the right.
  unsigned add_text(unsigned left, unsigned top, const std::string& text, const char* style = "") {
    body_ += fmt::format("<text x=\"{}\" y=\"{}\"{}>{}</text>\n", left, top + 13, style, text);
    const unsigned end = left + text.size() * kLetterWidth;
    right_ = std::max(right_, end);
    return end;
  }

  /// Likewise.
  unsigned add_picture(unsigned left, const Picture& picture) {
    const unsigned title_end = add_text(left, bottom_, picture.title);
    std::array<std::size_t, 2> letters{};  // In a row's heading, and in its other labels.
    for (const auto& row : picture.labels) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        letters[i == 0 ? 0 : 1] = std::max(letters[i == 0 ? 0 : 1], row[i].size());
      }
    }
    for (std::size_t column = 0; column < picture.labels[0].size(); ++column) {
      const unsigned width = (letters[column == 0 ? 0 : 1] + 1) * kLetterWidth;
      for (std::size_t row = 0; row < picture.labels.size(); ++row) {
        add_cell(left, bottom_ + (row + 1) * kLineHeight, width, picture.labels[row][column],
                 picture.colours[row][column]);
      }
      left += width;
    }
    return std::max(left, title_end);
  }

  void add_cell(unsigned left, unsigned top, unsigned width, const std::string& label, int colour) {
    const bool plain = colour == Picture::kPlain;
    if (!plain) {
      body_ += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)", left, top,
                           width - 1, kLineHeight - 1, fill_of(colour));
    }
    add_text(left + (width - label.size() * kLetterWidth) / 2, top, label,
             plain ? R"( fill="#555")" : "");
  }

  std::string body_;
  unsigned right_ = 0;
  unsigned bottom_ = kMargin;
};

}  // namespace

std::string to_svg(const Layout& layout) {
  Canvas canvas;
  canvas.add_lines(layout.name, true);
  canvas.add_lines(layout.about);
  canvas.add_lines("Evidence: " + layout.evidence.level + " (" + layout.evidence.details + ")");
  for (const View& view : layout.views) canvas.add_view(view);
  return canvas.finish(layout.name);
}

}  // namespace gpusim::layout

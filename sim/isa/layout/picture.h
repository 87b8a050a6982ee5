// The two ways to look at a view, as tables of labels that the terminal and SVG both show.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "gpusim/layout/grid.h"
#include "sim/isa/layout/view.h"

namespace gpusim::layout {

struct Picture {
  static constexpr int kPlain = -1;

  std::string title;
  TextGrid labels;
  std::vector<std::vector<int>> colours;  ///< For each label a number, or kPlain.
};

/// From holder to element, and back.
std::array<Picture, 2> pictures_of(const View& view);

/// "A: 16 x 16 (m, k), 16-bit elements".
std::string heading_of(const View& view);

std::string to_text(const Layout& layout);
std::string to_svg(const Layout& layout);
std::string to_json(const Layout& layout);

/// What `gpusim layout --list` prints.
std::string list_text();
std::string list_json();

}  // namespace gpusim::layout

// Draws a table of lanes or elements as text. For the host only.
//
//   draw_grid("lane", 2, 3, [](unsigned r, unsigned c) { return std::to_string(8 * r + c); })
//
//   lane | 0  1  2
//   -----+--------
//      0 | 0  1  2
//      1 | 8  9 10
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace gpusim {

/// Rows of cells. The first row and the first cell of each row are headings.
using TextGrid = std::vector<std::vector<std::string>>;

/// Columns that do not fit in `max_width` characters go on in a further table below.
inline std::string draw_grid(const TextGrid& grid, std::size_t max_width = 120) {
  std::vector<std::size_t> widths;
  for (const auto& row : grid) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  const auto padded = [&](const std::vector<std::string>& row, std::size_t i) {
    const std::string cell = i < row.size() ? row[i] : "";
    return std::string(widths[i] - cell.size(), ' ') + cell;
  };
  std::string text;
  for (std::size_t first = 1, end = 1; first < widths.size(); first = end) {
    std::size_t width = 1 + widths[end++];
    while (end < widths.size() && widths[0] + 3 + width + widths[end] <= max_width) {
      width += 1 + widths[end++];
    }
    if (first > 1) text += '\n';
    for (const auto& row : grid) {
      text += padded(row, 0) + " |";
      for (std::size_t i = first; i < end; ++i) text += ' ' + padded(row, i);
      text += '\n';
      if (&row != &grid.front()) continue;
      text += std::string(widths[0] + 1, '-') + '+' + std::string(width, '-') + '\n';
    }
  }
  return text;
}

/// With numbered rows and columns. `cell(row, column)` gives a std::string.
template <class Cell>
std::string draw_grid(const std::string& corner, unsigned rows, unsigned columns, Cell cell) {
  TextGrid grid{{corner}};
  for (unsigned column = 0; column < columns; ++column) grid[0].push_back(std::to_string(column));
  for (unsigned row = 0; row < rows; ++row) {
    grid.push_back({std::to_string(row)});
    for (unsigned column = 0; column < columns; ++column) grid.back().push_back(cell(row, column));
  }
  return draw_grid(grid);
}

}  // namespace gpusim

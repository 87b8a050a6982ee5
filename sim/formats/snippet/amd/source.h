// Hand-written AMDGCN, line by line.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/formats/snippet/request.h"

namespace gpusim::snippet {

struct SourceLine {
  int line = 0;
  std::string_view written;  ///< Without its comment.
};

/// Leaves out those that are empty.
std::vector<SourceLine> source_lines(const Request& request);

/// Such as v3, a[0:15] or s[4:5].
struct RegisterRange {
  char file = 'v';
  unsigned first = 0;
  unsigned count = 1;

  unsigned end() const { return first + count; }
  RegisterRange operator[](unsigned index) const { return {file, first + index}; }
  std::string name() const;
};

/// The one that `text` starts with.
std::optional<RegisterRange> leading_registers(std::string_view text);
std::vector<RegisterRange> registers_named(const std::vector<SourceLine>& lines);

}  // namespace gpusim::snippet

// Which line of a trace file each byte of a launch's `code` was written on.
#pragma once

#include <cstddef>
#include <map>
#include <string_view>

#include "gpusim/trace.h"
#include "sim/formats/trace/key.h"

namespace gpusim {

/// Notes in `source` where the lines of a TOML string start within its value. `written` starts at
/// the opening quote, on line `line`, of a string that is known to be well-formed.
void record_code_lines(std::string_view written, int line, const Key& key, TraceSource& source);

class CodeLines {
 public:
  /// If `source` has no record of `key`, the lines are those of `code` itself.
  CodeLines(std::string_view code, const Key& key, const TraceSource& source);

  int line_at(std::size_t offset) const { return std::prev(starts_.upper_bound(offset))->second; }

 private:
  std::map<std::size_t, int> starts_;
};

}  // namespace gpusim

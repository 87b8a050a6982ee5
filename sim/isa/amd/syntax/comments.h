// Takes the comments out of assembly, line by line.
#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace gpusim::amd {

/// The size of `text` if it has no comment.
std::size_t start_of_comment(std::string_view text);

class Comments {
 public:
  /// A line that had a comment in its middle is kept in `edited_lines`.
  explicit Comments(std::deque<std::string>& edited_lines) : edited_lines_(edited_lines) {}

  /// What remains of the next line, trimmed.
  std::string_view strip(std::string_view line);

 private:
  std::deque<std::string>& edited_lines_;
  bool in_block_ = false;
};

}  // namespace gpusim::amd

#include "sim/isa/amd/syntax/comments.h"

#include <algorithm>

#include "sim/isa/amd/syntax/assembly.h"

namespace gpusim::amd {
namespace {

/// Past v255, LLVM writes `v3 /*v259*/`: the comment has the register that is really meant.
/// Any other block comment stands for a space.
void append_meaning(std::string& edited, std::string_view comment) {
  const bool names_register =
      comment.size() > 1 && comment[0] == 'v' && edited.ends_with(' ') &&
      comment.find_first_not_of("0123456789[]:", 1) == std::string_view::npos;
  if (names_register) edited.erase(std::min(edited.rfind('v'), edited.size()));
  edited += names_register ? comment : " ";
}

}  // namespace

std::size_t start_of_comment(std::string_view text) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (quoted && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      quoted = !quoted;
    } else if (!quoted &&
               (text[at] == ';' || text.substr(at, 2) == "//" || text.substr(at, 2) == "/*")) {
      return at;
    }
  }
  return text.size();
}

std::string_view Comments::strip(std::string_view line) {
  if (in_block_) {
    const std::size_t end = line.find("*/");
    in_block_ = end == std::string_view::npos;
    line.remove_prefix(in_block_ ? line.size() : end + 2);
  }
  std::string edited;
  std::size_t start = start_of_comment(line);
  while (line.substr(start, 2) == "/*") {
    const std::size_t end = line.find("*/", start + 2);
    in_block_ = end == std::string_view::npos;
    if (in_block_) break;
    append_meaning(edited.append(line.substr(0, start)), line.substr(start + 2, end - start - 2));
    line.remove_prefix(end + 2);
    start = start_of_comment(line);
  }
  line = line.substr(0, start);
  line = trim(edited.empty() ? line : edited_lines_.emplace_back(std::move(edited.append(line))));
  return line.starts_with('#') ? "" : line;
}

}  // namespace gpusim::amd

#include "sim/formats/snippet/amd/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "gpusim/error.h"
#include "sim/isa/amd/syntax/assembly.h"
#include "sim/isa/amd/syntax/comments.h"

namespace gpusim::snippet {
namespace {

constexpr unsigned kRegisterLimit = 256;

/// Removes it from `text`.
std::optional<unsigned> take_number(std::string_view& text) {
  unsigned number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || number >= kRegisterLimit) return std::nullopt;
  text.remove_prefix(parsed.ptr - text.data());
  return number;
}

bool take(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

std::vector<SourceLine> source_lines(const Request& request) {
  const std::string_view code = *request.launch.code;
  std::vector<SourceLine> lines;
  for (std::size_t start = 0; start < code.size();) {
    const std::string_view whole = code.substr(start, code.find('\n', start) - start);
    const std::size_t comment = amd::start_of_comment(whole);
    const SourceLine line{request.lines.line_at(start), amd::trim(whole.substr(0, comment))};
    if (whole.substr(comment).starts_with("/*")) {
      throw InputError(request.file, line.line, "in AMD code, start a comment with ; or //");
    }
    if (!line.written.empty()) lines.push_back(line);
    start += whole.size() + 1;
  }
  return lines;
}

std::string RegisterRange::name() const {
  return count == 1 ? fmt::format("{}{}", file, first)
                    : fmt::format("{}[{}:{}]", file, first, end() - 1);
}

std::optional<RegisterRange> leading_registers(std::string_view text) {
  const char file = text.empty() ? ' ' : text[0];
  if (!take(text, 'v') && !take(text, 's') && !take(text, 'a')) return std::nullopt;
  const bool is_range = take(text, '[');
  const std::optional<unsigned> first = take_number(text);
  const std::optional<unsigned> last = is_range && take(text, ':') ? take_number(text) : first;
  if (!first || !last || *last < *first) return std::nullopt;
  return RegisterRange{file, *first, *last - *first + 1};
}

std::vector<RegisterRange> registers_named(const std::vector<SourceLine>& lines) {
  std::vector<RegisterRange> named;
  for (const SourceLine& line : lines) {
    for (std::string_view rest = line.written; !rest.empty();) {
      if (const std::optional<RegisterRange> range = leading_registers(rest))
        named.push_back(*range);
      rest.remove_prefix(std::max<std::size_t>(1, amd::leading_word(rest).size()));
    }
  }
  return named;
}

}  // namespace gpusim::snippet

// This has to read only valid TOML as toml++ does, which stops at the first mistake.
#include "sim/formats/trace/endless_keys.h"

#include <algorithm>
#include <vector>

#include "gpusim/error.h"

namespace gpusim {
namespace {

/// The offset after the string whose opening quote is at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string triple(3, quote);
  const std::string mark = text.substr(at).starts_with(triple) ? triple : std::string(1, quote);
  for (at += mark.size(); at < text.size(); at += quote == '"' && text[at] == '\\' ? 2 : 1) {
    // A string of several lines may end with quotes of its own.
    if (text.substr(at).starts_with(mark)) return text.find_first_not_of(quote, at);
  }
  return text.size();
}

std::size_t end_of_token(std::string_view text, std::size_t at) {
  if (text[at] == '"' || text[at] == '\'') return end_of_string(text, at);
  return text[at] == '#' ? text.find('\n', at) : at + 1;
}

}  // namespace

void refuse_endless_keys(std::string_view toml, const std::string& file) {
  constexpr std::size_t kMaxDepth = 1000;
  std::size_t dots = 0;
  std::vector<std::size_t> dots_at_brackets{0};
  for (std::size_t at = 0; at < toml.size(); at = end_of_token(toml, at)) {
    const char letter = toml[at];
    if (letter == '[' || letter == '{') dots_at_brackets.push_back(dots);
    if (dots_at_brackets.size() > kMaxDepth) return;  // toml++ refuses far fewer brackets.
    if ((letter == ']' || letter == '}') && dots_at_brackets.size() > 1)
      dots_at_brackets.pop_back();
    if (letter == ',' || letter == '\n') dots = dots_at_brackets.back();
    if (letter == '.' && ++dots > kMaxDepth) {
      const auto line = 1 + std::count(toml.begin(), toml.begin() + at, '\n');
      throw InputError(file, static_cast<int>(line), "a key has too many parts");
    }
  }
}

}  // namespace gpusim

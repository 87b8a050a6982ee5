#include "sim/formats/report/prose.h"

#include <fmt/format.h>

#include <cctype>
#include <sstream>

#include "sim/formats/report/escape.h"

namespace gpusim {

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string as_clause(std::string_view sentence) {
  std::string clause(sentence.substr(0, sentence.size() - 1));
  clause.front() = static_cast<char>(std::tolower(clause.front()));
  return clause;
}

std::string wrapped(std::string_view lead, std::string_view text) {
  constexpr std::size_t kColumns = 100;
  std::string lines;
  std::string line(lead);
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word; line += word) {
    if (line.size() == lead.size()) continue;
    if (line.size() + 1 + word.size() <= kColumns) {
      line += ' ';
    } else {
      lines += line + '\n';
      line.assign(lead.size(), ' ');
    }
  }
  return lines + line + '\n';
}

std::string excerpt(std::string_view code) {
  constexpr std::size_t kMaxBytes = 160;
  std::string line;
  std::istringstream words{std::string(code)};
  for (std::string word; line.size() <= kMaxBytes && words >> word;) {
    line += (line.empty() ? "" : " ") + word;
  }
  if (line.size() <= kMaxBytes) return printable(line);
  std::size_t end = kMaxBytes;
  while (end > 0 && (line[end] & 0xC0) == 0x80) --end;  // Not within a character.
  return printable(line.substr(0, end)) + "...";
}

}  // namespace gpusim

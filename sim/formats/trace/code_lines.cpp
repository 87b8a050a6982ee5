// The record is in TraceSource::lines, as if the string were a list of its bytes: "code[17]".
#include "sim/formats/trace/code_lines.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>

namespace gpusim {
namespace {

struct Escape {
  std::size_t written = 2;
  std::size_t meant = 1;
};

/// The lengths of the escape at the start of `text`, and of what it stands for.
Escape measure_escape(std::string_view text) {
  if (const std::size_t next = text.find_first_not_of(" \t\r\n", 1); next > 1) return {next, 0};
  const std::size_t digits = text[1] == 'u' ? 4 : text[1] == 'U' ? 8 : 0;
  std::uint32_t point = 0;
  std::from_chars(text.data() + 2, text.data() + 2 + digits, point, 16);
  return {2 + digits, point < 0x80 ? 1U : point < 0x800 ? 2U : point < 0x10000 ? 3U : 4U};
}

}  // namespace

void record_code_lines(std::string_view written, int line, const Key& key, TraceSource& source) {
  source.lines[key[0].path()] = line;
  const std::string quotes(written.substr(0, 3));
  if (quotes != R"(""")" && quotes != "'''") return;
  std::size_t offset = 0;
  for (std::size_t at = quotes.size(); written.substr(at, quotes.size()) != quotes;) {
    Escape step{written.substr(at, 2) == "\r\n" ? 2U : 1U, 1};
    if (written[at] == '\\' && quotes[0] == '"') step = measure_escape(written.substr(at));
    const int breaks = std::count(&written[at], &written[at] + step.written, '\n');
    const bool trimmed = at == quotes.size() && breaks != 0;
    offset += trimmed ? 0 : step.meant;
    at += step.written;
    if (breaks != 0) source.lines[key[offset].path()] = line += breaks;
  }
}

CodeLines::CodeLines(std::string_view code, const Key& key, const TraceSource& source)
    : starts_{{0, 1}} {
  const std::string prefix = key.path() + "[";
  const auto first = source.lines.lower_bound(prefix);
  auto entry = first;
  for (; entry != source.lines.end() && entry->first.starts_with(prefix); ++entry) {
    starts_[std::strtoull(&entry->first[prefix.size()], nullptr, 10)] = entry->second;
  }
  if (entry != first) return;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at] == '\n') starts_.emplace(at + 1, starts_.size() + 1);
  }
}

}  // namespace gpusim

#include "sim/formats/trace/toml_editor.h"

#include <algorithm>

#include "sim/formats/trace/literals.h"

namespace gpusim {

TomlEditor::TomlEditor(std::string_view text)
    : text_(text), crlf_(text.substr(0, text.find('\n')).ends_with('\r')) {}

void TomlEditor::replace(const Node& value, std::string_view spelled) {
  edits_.emplace(value.begin, Edit{value.end, with_line_endings(spelled)});
}

void TomlEditor::add(const Node& table, const std::string& entry) {
  const std::vector<Node>& entries = table.entries();
  const auto last = std::find_if(entries.rbegin(), entries.rend(), [this](const Node& one) {
    return !one.is<Node::Table>() || text_[one.begin] == '{';
  });
  if (last != entries.rend()) return add_after(last->name_begin, last->end, entry);
  if (entries.empty()) return add_first(table, entry);
  // Every entry is a table, written as `inner.a = 1` or as `[table.inner]`.
  const Node& inner = entries.front();
  if (text_[inner.begin] != '[') return add_after(inner.name_begin, inner.entries()[0].end, entry);
  if (table.begin != inner.begin) return add_first(table, entry);
  if (!edits_.contains(inner.begin)) {
    const std::size_t dot = before_blanks(inner.name_begin) - 1;
    insert(inner.begin, std::string(text_.substr(inner.begin, dot - inner.begin)) + "]\n");
  }
  insert(inner.begin, entry + "\n");
}

std::string TomlEditor::edited() const {
  std::string result;
  std::size_t copied = 0;
  for (const auto& [begin, edit] : edits_) {
    result.append(text_.substr(copied, begin - copied)).append(edit.text);
    copied = edit.end;
  }
  return result.append(text_.substr(copied));
}

/// A sibling written as `a.b.sibling` lends its `a.b.` to the entry.
void TomlEditor::add_after(std::size_t name_begin, std::size_t value_end,
                           const std::string& entry) {
  const std::size_t key = start_of_dotted_key(name_begin);
  const std::size_t indent = before_blanks(key);
  const bool in_braces = indent > 0 && (text_[indent - 1] == '{' || text_[indent - 1] == ',');
  const std::size_t from = in_braces ? key : indent;
  const std::string prefix(text_.substr(from, name_begin - from));
  if (in_braces) return insert(value_end, ", " + prefix + entry);
  insert(end_of_line(value_end), "\n" + prefix + entry);
}

void TomlEditor::add_first(const Node& table, const std::string& entry) {
  if (text_[table.begin] != '{') return insert(end_of_line(table.begin), "\n" + entry);
  const std::size_t inside = table.begin + 1;
  insert(inside, (edits_.contains(inside) ? ", " : "") + entry);
}

void TomlEditor::insert(std::size_t at, std::string_view text) {
  edits_.emplace(at, Edit{at, with_line_endings(text)});
}

std::string TomlEditor::with_line_endings(std::string_view text) const {
  std::string result;
  for (const char letter : text) {
    if (letter == '\n' && crlf_) result += '\r';
    result += letter;
  }
  return result;
}

std::size_t TomlEditor::end_of_line(std::size_t from) const {
  return std::min(text_.find_first_of("\r\n", from), text_.size());
}

std::size_t TomlEditor::before_blanks(std::size_t end) const {
  return text_.substr(0, end).find_last_not_of(" \t") + 1;
}

std::size_t TomlEditor::start_of_dotted_key(std::size_t last_part) const {
  for (std::size_t start = last_part;;) {
    const std::size_t after_dot = before_blanks(start);
    if (after_dot == 0 || text_[after_dot - 1] != '.') return start;
    start = before_blanks(after_dot - 1) - 1;
    const char last = text_[start];
    if (last != '"' && last != '\'') {
      start = text_.find_last_not_of(literal::kBareKeyLetters, start) + 1;
      continue;
    }
    do {
      start = text_.rfind(last, start - 1);
    } while (last == '"' && start > 0 && text_[start - 1] == '\\');
  }
}

}  // namespace gpusim

// The only file that sees toml++, which is slow to compile.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
// toml++ asserts, or assumes, things that some malformed files break just before it rejects them.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "sim/trace/code_lines.h"
#include "sim/trace/node.h"

namespace gpusim {
namespace {

/// toml++ recurses once for each part of a dotted key, with no limit.
void refuse_endless_keys(std::string_view text, const std::string& file) {
  constexpr int kMaxDots = 1000;
  int line = 1;
  int dots = 0;
  for (const char letter : text) {
    if (letter == '\n') ++line;
    if (letter == '\n' || letter == ',') dots = 0;
    if (letter == '.' && ++dots > kMaxDots)
      throw InputError(file, line, "a key has too many parts");
  }
}

/// The text being converted. toml++ counts its columns in code points.
class Document {
 public:
  Document(std::string_view text, TraceSource& source) : text_(text), source_(source) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    for (std::size_t at = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
         at < text.size(); ++at) {
      if ((text[at] & 0xC0) != 0x80) code_points_.push_back(at);
      if (text[at] == '\n') line_starts_.push_back(code_points_.size());
    }
  }

  std::size_t offset_of(toml::source_position position) const {
    if (!position) return 0;
    if (position.line > line_starts_.size()) return text_.size();
    const std::size_t index = line_starts_[position.line - 1] + position.column - 1;
    return index < code_points_.size() ? code_points_[index] : text_.size();
  }
  std::string_view text_from(toml::source_position position) const {
    return text_.substr(offset_of(position));
  }
  void note_line(const Key& key, int line) { source_.lines[key.path()] = line; }

 private:
  std::string_view text_;
  TraceSource& source_;
  std::vector<std::size_t> code_points_;
  std::vector<std::size_t> line_starts_{0};  ///< In `code_points_`.
};

Node convert(const toml::node& from, const Key& key, int outer_line, Document& document);

Node::Table convert_table(const toml::table& from, const Key& key, int line, Document& document) {
  std::multimap<toml::source_position, std::pair<const toml::key*, const toml::node*>> in_order;
  for (const auto& [name, value] : from) {
    in_order.emplace(value.source().begin, std::pair(&name, &value));
  }
  Node::Table table;
  for (const auto& [position, entry] : in_order) {
    table.entries.push_back(convert(*entry.second, key[entry.first->str()], line, document));
    table.entries.back().name = entry.first->str();
    table.entries.back().name_begin = document.offset_of(entry.first->source().begin);
  }
  return table;
}

Node convert(const toml::node& from, const Key& key, int outer_line, Document& document) {
  const int line = std::max<int>(1, from.source().begin.line);
  if (line != outer_line) document.note_line(key, line);
  Node node{.key = key,
            .begin = document.offset_of(from.source().begin),
            .end = document.offset_of(from.source().end)};
  if (const auto* integer = from.as_integer()) {
    node.value = Number(integer->get());
  } else if (const auto* real = from.as_floating_point()) {
    // toml++ drops the sign of -nan.
    const bool negative = document.text_from(from.source().begin).starts_with('-');
    node.value = Number(std::copysign(real->get(), negative ? -1 : 1));
  } else if (const auto* flag = from.as_boolean()) {
    node.value = flag->get();
  } else if (const auto* text = from.as_string()) {
    node.value = text->get();
  } else if (const auto* table = from.as_table()) {
    node.value = convert_table(*table, key, line, document);
  } else if (const auto* array = from.as_array()) {
    std::vector<Node>& items = node.value.emplace<Node::List>().items;
    for (const toml::node& item : *array) {
      items.push_back(convert(item, key[items.size()], line, document));
    }
  }
  return node;
}

void record_lines_of_code(const toml::table& root, const Document& document, TraceSource& source) {
  const toml::array* launches = root["launch"].as_array();
  for (std::size_t i = 0; launches != nullptr && i < launches->size(); ++i) {
    if (const auto* code = root["launch"][i]["code"].as_string()) {
      const toml::source_position start = code->source().begin;
      record_code_lines(document.text_from(start), start.line, Key(source)["launch"][i]["code"],
                        source);
    }
  }
}

}  // namespace

Node parse_toml(std::string_view text, TraceSource& source) {
  refuse_endless_keys(text, source.file);
  try {
    const toml::table root = toml::parse(text);
    Document document(text, source);
    record_lines_of_code(root, document, source);
    return convert(root, Key(source), 0, document);
  } catch (const toml::parse_error& error) {
    throw InputError(source.file, static_cast<int>(error.source().begin.line),
                     "malformed TOML: " + std::string(error.description()));
  }
}

}  // namespace gpusim

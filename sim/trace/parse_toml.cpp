// The only file that sees toml++, which is slow to compile.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
// toml++ asserts, or assumes, things that some malformed files break just before it rejects them.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <algorithm>
#include <map>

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

Node convert(const toml::node& from, const Key& key, int outer_line, TraceSource& source);

Node::Table convert_table(const toml::table& from, const Key& key, int line, TraceSource& source) {
  std::multimap<toml::source_position, std::pair<std::string_view, const toml::node*>> in_order;
  for (const auto& [name, value] : from) {
    in_order.emplace(value.source().begin, std::pair(name.str(), &value));
  }
  Node::Table table;
  for (const auto& [position, entry] : in_order) {
    table.entries.push_back(convert(*entry.second, key[entry.first], line, source));
    table.entries.back().name = entry.first;
  }
  return table;
}

Node convert(const toml::node& from, const Key& key, int outer_line, TraceSource& source) {
  const int line = std::max<int>(1, from.source().begin.line);
  if (line != outer_line) source.lines[key.path()] = line;
  Node node{key};
  if (const auto* integer = from.as_integer()) {
    node.value = Number(integer->get());
  } else if (const auto* real = from.as_floating_point()) {
    node.value = Number(real->get());
  } else if (const auto* flag = from.as_boolean()) {
    node.value = flag->get();
  } else if (const auto* text = from.as_string()) {
    node.value = text->get();
  } else if (const auto* table = from.as_table()) {
    node.value = convert_table(*table, key, line, source);
  } else if (const auto* array = from.as_array()) {
    std::vector<Node>& items = node.value.emplace<Node::List>().items;
    for (const toml::node& item : *array) {
      items.push_back(convert(item, key[items.size()], line, source));
    }
  }
  return node;
}

/// `text` from `position` on. Columns count characters, not bytes.
std::string_view text_from(std::string_view text, toml::source_position position) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (unsigned line = 1; line < position.line; ++line) text.remove_prefix(text.find('\n') + 1);
  for (unsigned column = 1; column < position.column; ++column) {
    do {
      text.remove_prefix(1);
    } while ((text.front() & 0xC0) == 0x80);
  }
  return text;
}

void record_lines_of_code(const toml::table& root, std::string_view text, TraceSource& source) {
  const toml::array* launches = root["launch"].as_array();
  for (std::size_t i = 0; launches != nullptr && i < launches->size(); ++i) {
    if (const auto* code = root["launch"][i]["code"].as_string()) {
      const toml::source_position start = code->source().begin;
      record_code_lines(text_from(text, start), start.line, Key(source)["launch"][i]["code"],
                        source);
    }
  }
}

}  // namespace

Node parse_toml(std::string_view text, TraceSource& source) {
  refuse_endless_keys(text, source.file);
  try {
    const toml::table root = toml::parse(text);
    record_lines_of_code(root, text, source);
    return convert(root, Key(source), 0, source);
  } catch (const toml::parse_error& error) {
    throw InputError(source.file, static_cast<int>(error.source().begin.line),
                     "malformed TOML: " + std::string(error.description()));
  }
}

}  // namespace gpusim

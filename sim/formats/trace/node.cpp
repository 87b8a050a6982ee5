#include "sim/formats/trace/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/core/base/spelling.h"
#include "sim/core/base/words.h"

namespace gpusim {
namespace {

std::string_view describe_type(const Node& node) {
  if (node.is<Number>()) {
    return std::holds_alternative<double>(node.number()) ? "a number with a point" : "an integer";
  }
  if (node.is<std::string>()) return "a string";
  if (node.is<bool>()) return "a boolean";
  if (node.is<Node::List>()) return "a list";
  return node.is<Node::Table>() ? "a table" : "a date or time";
}

[[noreturn]] void wrong_type(const Node& node, std::string_view wanted) {
  node.key.fail(fmt::format("expected {}, found {}", wanted, describe_type(node)));
}

template <class T>
const T& value_of(const Node& node, std::string_view wanted) {
  if (!node.is<T>()) wrong_type(node, wanted);
  return std::get<T>(node.value);
}

}  // namespace

const std::string& Node::text() const { return value_of<std::string>(*this, "a string"); }
bool Node::flag() const { return value_of<bool>(*this, "true or false"); }
const Number& Node::number() const { return value_of<Number>(*this, "a number"); }
const std::vector<Node>& Node::items() const { return value_of<List>(*this, "a list").items; }
const std::vector<Node>& Node::entries() const { return value_of<Table>(*this, "a table").entries; }

double Node::real() const {
  return std::visit([](auto given) { return static_cast<double>(given); }, number());
}

std::int64_t Node::integer_between(std::int64_t min, std::uint64_t max) const {
  const auto* given = std::get_if<std::int64_t>(&value_of<Number>(*this, "an integer"));
  if (given == nullptr) wrong_type(*this, "an integer");
  if (*given < min) key.fail(fmt::format("{} is too small; the least is {}", *given, min));
  if (std::cmp_greater(*given, max)) {
    key.fail(fmt::format("{} is too large; the most is {}", *given, max));
  }
  return *given;
}

std::uint64_t Node::unsigned64() const {
  constexpr std::uint64_t kLargestInteger = std::numeric_limits<std::int64_t>::max();
  if (is<std::string>() && text().starts_with("0x")) {
    const auto given = parse_integer<std::uint64_t>(text().substr(2), 16);
    if (given && *given > kLargestInteger) return *given;
  }
  return integer_between(0, kLargestInteger);
}

std::size_t Node::choice(std::string_view what, std::span<const std::string_view> names,
                         std::string (*respell)(std::string_view)) const {
  if (const auto index = find_folded(names, respell(text()))) return *index;
  key.fail(describe_unknown(what, text(), names));
}

void Node::allow_keys(std::initializer_list<std::string_view> known) const {
  for (const Node& entry : entries()) {
    if (std::find(known.begin(), known.end(), entry.name) == known.end()) {
      entry.key.fail(describe_unknown("key", entry.name, known));
    }
  }
}

const Node* Node::find(std::string_view entry) const {
  for (const Node& candidate : entries()) {
    if (candidate.name == entry) return &candidate;
  }
  return nullptr;
}

const Node& Node::operator[](std::string_view entry) const {
  const Node* found = find(entry);
  if (found == nullptr) key.fail(fmt::format("the key '{}' is missing", entry));
  return *found;
}

}  // namespace gpusim

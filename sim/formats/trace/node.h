// A parsed TOML value, with typed access that fails at the right line.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "gpusim/trace.h"
#include "sim/formats/trace/key.h"
#include "sim/formats/trace/spellings.h"

namespace gpusim {

struct Node {
  struct List {
    std::vector<Node> items;
  };
  struct Table {
    std::vector<Node> entries;  ///< In the order of the file.
  };
  /// Dates and times have no use in a trace.
  struct Other {};

  Key key;
  std::string name;  ///< In the enclosing table.
  std::variant<Other, bool, Number, std::string, List, Table> value;
  /// Offsets in the text: of the last part of its key, and of its value or its table's header.
  std::size_t name_begin = 0;
  std::size_t begin = 0;
  std::size_t end = 0;

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(value);
  }

  const std::string& text() const;
  bool flag() const;
  const Number& number() const;
  double real() const;
  std::int64_t integer_between(std::int64_t min, std::uint64_t max) const;
  /// Beyond TOML's integers it is a string, such as "0x8000000000000000".
  std::uint64_t unsigned64() const;
  template <class T>
  T integer() const {
    if constexpr (std::is_same_v<T, std::uint64_t>) return unsigned64();
    return integer_between(std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  }
  /// The position of this string among `names`, once `respell` has been through it, in any letter
  /// case. `what` is their noun, such as "dtype".
  std::size_t choice(std::string_view what, std::span<const std::string_view> names,
                     std::string (*respell)(std::string_view) = folded) const;

  const std::vector<Node>& items() const;
  /// What `read` makes of each item.
  template <class Read>
  auto each(Read read) const {
    std::vector<std::decay_t<std::invoke_result_t<Read, const Node&>>> results;
    for (const Node& item : items()) results.push_back(read(item));
    return results;
  }
  /// A bare number is a list of one.
  template <class T>
  std::vector<T> integers() const {
    if (!is<List>()) return {integer<T>()};
    return each([](const Node& item) { return item.integer<T>(); });
  }

  const std::vector<Node>& entries() const;
  /// Fails unless this is a table whose keys are all among `known`.
  void allow_keys(std::initializer_list<std::string_view> known) const;
  /// An optional entry, or null.
  const Node* find(std::string_view entry) const;
  /// A required entry.
  const Node& operator[](std::string_view entry) const;
};

/// Parses the text of `source.file` and fills in `source.lines`. `source` must outlive the result.
Node parse_toml(std::string_view text, TraceSource& source);

}  // namespace gpusim

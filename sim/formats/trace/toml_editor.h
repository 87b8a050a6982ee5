// Changes values in TOML text, and leaves every other byte as it is.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "sim/formats/trace/node.h"

namespace gpusim {

/// The nodes given to it must come from parsing `text`, which must outlive it.
class TomlEditor {
 public:
  explicit TomlEditor(std::string_view text);

  /// `value` must stand after an equals sign.
  void replace(const Node& value, std::string_view spelled);
  /// Adds `entry`, such as "a.b = 1", in the style in which `table` was written.
  void add(const Node& table, const std::string& entry);

  std::string edited() const;

 private:
  struct Edit {
    std::size_t end;
    std::string text;
  };

  void add_after(std::size_t name_begin, std::size_t value_end, const std::string& entry);
  void add_first(const Node& table, const std::string& entry);
  void insert(std::size_t at, std::string_view text);
  std::string with_line_endings(std::string_view text) const;
  std::size_t end_of_line(std::size_t from) const;
  std::size_t before_blanks(std::size_t end) const;
  std::size_t start_of_dotted_key(std::size_t last_part) const;

  std::string_view text_;
  bool crlf_;
  std::multimap<std::size_t, Edit> edits_;  ///< By where they begin.
};

}  // namespace gpusim

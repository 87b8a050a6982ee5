// A number for each of a few named dimensions: a point such as {{"lane", 5}, {"register", 1}}, or
// the sizes of a space such as {{"row", 16}, {"column", 8}}.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gpusim {

/// A malformed layout. In a constant expression it is a compile-time error.
class LayoutError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

class NamedValues {
 public:
  static constexpr std::size_t kMaxDimensions = 8;
  static constexpr std::size_t kMaxNameLength = 15;

  struct Entry {
    std::string_view name;
    std::uint32_t value = 0;
  };

  constexpr NamedValues() = default;
  constexpr NamedValues(std::initializer_list<Entry> entries) {
    for (const Entry& entry : entries) add(entry.name, entry.value);
  }

  constexpr void add(std::string_view name, std::uint32_t value) {
    if (name.empty() || name.size() > kMaxNameLength) {
      throw LayoutError("a dimension's name has 1 to 15 characters, unlike '" + std::string(name) +
                        "'");
    }
    if (has(name)) throw LayoutError("dimension '" + std::string(name) + "' appears twice");
    if (size_ == kMaxDimensions) throw LayoutError("there are more than 8 dimensions");
    for (std::size_t i = 0; i < name.size(); ++i) names_[size_][i] = name[i];
    values_[size_++] = value;
  }

  constexpr std::size_t size() const { return size_; }
  constexpr std::string_view name(std::size_t index) const { return names_[index].data(); }
  constexpr std::uint32_t value(std::size_t index) const { return values_[index]; }
  constexpr std::uint32_t& value(std::size_t index) { return values_[index]; }

  /// size() if there is no such dimension.
  constexpr std::size_t index_of(std::string_view wanted) const {
    std::size_t index = 0;
    while (index < size_ && name(index) != wanted) ++index;
    return index;
  }
  constexpr bool has(std::string_view name) const { return index_of(name) < size_; }
  constexpr std::uint32_t value_or(std::string_view name, std::uint32_t absent) const {
    return has(name) ? values_[index_of(name)] : absent;
  }
  constexpr std::uint32_t operator[](std::string_view name) const {
    const std::size_t index = index_of(name);
    if (index == size_) throw LayoutError("there is no dimension '" + std::string(name) + "'");
    return values_[index];
  }

  /// As points: order does not matter, and a missing coordinate is 0.
  constexpr bool operator==(const NamedValues& other) const {
    return agrees_with(other, 0) && other.agrees_with(*this, 0);
  }
  /// Whether `other` has each of these values, if it has `absent` for the names that it lacks.
  constexpr bool agrees_with(const NamedValues& other, std::uint32_t absent) const {
    for (std::size_t i = 0; i < size_; ++i) {
      if (other.value_or(name(i), absent) != values_[i]) return false;
    }
    return true;
  }

 private:
  std::array<std::array<char, kMaxNameLength + 1>, kMaxDimensions> names_{};
  std::array<std::uint32_t, kMaxDimensions> values_{};
  std::size_t size_ = 0;
};

/// "lane=5, register=1"
inline std::string to_string(const NamedValues& values) {
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i) {
    text.append(i == 0 ? "" : ", ").append(values.name(i)).append("=");
    text.append(std::to_string(values.value(i)));
  }
  return text;
}

}  // namespace gpusim

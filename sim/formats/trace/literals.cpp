#include "sim/formats/trace/literals.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "sim/formats/trace/elements.h"

namespace gpusim::literal {
namespace {

constexpr std::uint64_t kLargestInteger = std::numeric_limits<std::int64_t>::max();

std::string escaped(std::string_view text, bool keep_lines) {
  std::string result;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '\n') {
      result += keep_lines ? "\n" : "\\n";
    } else if (letter == '"' || letter == '\\') {
      result += {'\\', letter};
    } else if ((code < ' ' && letter != '\t') || code == 0x7F) {
      result += fmt::format("\\u{:04X}", code);
    } else {
      result += letter;
    }
  }
  return result;
}

std::string real(double value) {
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

/// The value in few digits that still round to `bits`.
std::optional<std::string> float_element(DType dtype, std::uint64_t bits) {
  const auto exact = static_cast<double>(element_value(dtype, bits));
  if (std::isnan(exact)) {
    const double quiet = std::copysign(std::numeric_limits<double>::quiet_NaN(), exact);
    return bits == element_bits(dtype, quiet) ? std::optional(real(quiet)) : std::nullopt;
  }
  if (dtype == DType::kF64) return real(exact);
  const std::string digits = fmt::format("{}", static_cast<float>(exact));
  double shorter = exact;
  std::from_chars(digits.data(), digits.data() + digits.size(), shorter);
  return real(element_bits(dtype, shorter) == bits ? shorter : exact);
}

std::vector<std::uint64_t> elements_as_bits(unsigned width, std::span<const std::byte> bytes) {
  std::vector<std::uint64_t> all(bytes.size() / width);
  for (std::size_t i = 0; i < all.size(); ++i) std::memcpy(&all[i], &bytes[i * width], width);
  return all;
}

/// Large unsigned numbers are more often patterns than counts.
bool reads_better_in_hex(const DTypeInfo& type, const std::vector<std::uint64_t>& all) {
  const std::uint64_t large = type.bytes == 1 ? 0x80 : type.bytes == 2 ? 0x1000 : 0x10000;
  return !type.is_signed &&
         std::any_of(all.begin(), all.end(), [=](std::uint64_t bits) { return bits >= large; });
}

}  // namespace

std::string string(std::string_view text) { return '"' + escaped(text, false) + '"'; }

std::string multiline_string(std::string_view text) {
  return "\"\"\"\n" + escaped(text, true) + R"(""")";
}

std::string key(std::string_view name) {
  const bool bare =
      !name.empty() && name.find_first_not_of(kBareKeyLetters) == std::string_view::npos;
  return bare ? std::string(name) : string(name);
}

std::string number(const Number& number) {
  const auto* integer = std::get_if<std::int64_t>(&number);
  return integer != nullptr ? std::to_string(*integer) : real(std::get<double>(number));
}

std::string size(std::uint64_t value) {
  return value > kLargestInteger ? fmt::format("\"{:#x}\"", value) : std::to_string(value);
}

std::string one_line_list(const Items& items) {
  std::string text = "[";
  for (const std::string& item : items) text += (text.size() > 1 ? ", " : "") + item;
  return text + "]";
}

std::string list(const Items& items) {
  constexpr std::size_t kShortList = 80;
  constexpr std::size_t kRowWidth = 98;
  if (std::string line = one_line_list(items); line.size() <= kShortList) return line;
  std::size_t widest = 0;
  for (const std::string& item : items) widest = std::max(widest, item.size());
  // A power of two, so that the rows line up with lanes and tiles.
  const std::size_t per_row = std::bit_floor(std::max<std::size_t>(1, kRowWidth / (widest + 2)));
  std::string text = "[";
  for (std::size_t i = 0; i < items.size(); ++i) {
    text += (i % per_row == 0 ? "\n  " : " ") + items[i] + ",";
  }
  return text + "\n]";
}

std::optional<Items> elements(DType dtype, std::span<const std::byte> bytes) {
  const DTypeInfo& type = info_of(dtype);
  const std::vector<std::uint64_t> all = elements_as_bits(type.bytes, bytes);
  if (!type.format && reads_better_in_hex(type, all)) return bit_patterns(type.bytes, bytes);
  Items items;
  for (const std::uint64_t bits : all) {
    std::optional<std::string> item =
        type.format ? float_element(dtype, bits) : describe_element(dtype, bits);
    if (!item) return std::nullopt;
    items.push_back(std::move(*item));
  }
  return items;
}

Items bit_patterns(unsigned width, std::span<const std::byte> bytes) {
  Items items;
  for (const std::uint64_t bits : elements_as_bits(width, bytes)) {
    items.push_back(bits > kLargestInteger ? std::to_string(static_cast<std::int64_t>(bits))
                                           : fmt::format("0x{:0{}x}", bits, 2 * width));
  }
  return items;
}

}  // namespace gpusim::literal

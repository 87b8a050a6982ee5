#include "sim/formats/report/escape.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstdint>

namespace gpusim {
namespace {

struct Character {
  std::uint32_t code = 0;
  std::size_t length = 0;  ///< 0 if the bytes are not valid UTF-8.
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  const std::size_t length = std::countl_one(lead);
  if (length == 0) return {lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return {};
  std::uint32_t code = lead & 0x7FU >> length;
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::array<std::uint32_t, 5> kLeastOfLength{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return {code, code >= kLeastOfLength[length] && code <= 0x10FFFF && !is_surrogate ? length : 0};
}

bool is_control(std::uint32_t code) { return code < 0x20 || (code >= 0x7F && code < 0xA0); }

/// These make a terminal show the rest of the line in another order.
bool changes_direction(std::uint32_t code) {
  return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::size_t length = first_character(text).length;
    valid += length == 0 ? "\uFFFD" : text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return valid;
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string shown;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto [code, length] = first_character(rest);
    if (code == '\t') {
      shown += ' ';
    } else if (is_control(code)) {
      shown += fmt::format("\\x{:02x}", code);
    } else if (changes_direction(code)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown += rest.substr(0, length);
    }
    rest.remove_prefix(length);
  }
  return shown;
}

std::string markup_line(std::string_view text) {
  std::string markup;
  for (const char letter : printable(text)) {
    const bool is_special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    markup += is_special ? "&#" + std::to_string(letter) + ";" : std::string(1, letter);
  }
  return markup;
}

}  // namespace gpusim

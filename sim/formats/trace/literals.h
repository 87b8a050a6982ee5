// Values as TOML spells them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/trace.h"

namespace gpusim::literal {

using Items = std::vector<std::string>;

inline constexpr std::string_view kBareKeyLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

std::string string(std::string_view text);
std::string multiline_string(std::string_view text);
/// Quoted only if it must be.
std::string key(std::string_view name);

std::string number(const Number& number);
/// A string where it is beyond TOML's integers.
std::string size(std::uint64_t value);

/// "[1, 2]"
std::string one_line_list(const Items& items);
/// The same if that is short, and otherwise in indented rows.
std::string list(const Items& items);

/// The numbers that give exactly `bytes`, or nothing if one has none, such as a NaN with a payload.
std::optional<Items> elements(DType dtype, std::span<const std::byte> bytes);
/// Elements of `width` bytes, in hexadecimal.
Items bit_patterns(unsigned width, std::span<const std::byte> bytes);

}  // namespace gpusim::literal

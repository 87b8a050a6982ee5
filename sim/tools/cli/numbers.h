// Numeric options, for both programs.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <string>

#include "sim/core/base/words.h"

namespace gpusim::cli {

inline constexpr unsigned kMaxThreads = 1024;

/// CLI11's own conversion would wrap -1, clamp what is too large, and read 010 as 8.
inline CLI::Validator whole_number(std::uint64_t min, std::uint64_t max = UINT64_MAX) {
  const auto check = [=](std::string& text) -> std::string {
    const auto value = parse_integer<std::uint64_t>(text);
    if (!value || *value < min || *value > max) {
      return "expected a whole number from " + std::to_string(min) + " to " + std::to_string(max) +
             ", found '" + text + "'";
    }
    text = std::to_string(*value);
    return "";
  };
  return {check, ""};
}

template <class T>
CLI::Option* add_number(CLI::App& command, const std::string& name, T& value,
                        const CLI::Validator& range, const std::string& help) {
  return command.add_option(name, value, help)->transform(range)->type_name("N");
}

}  // namespace gpusim::cli

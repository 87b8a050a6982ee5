// Small parts of text for people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpusim {

/// "1 error", "2 errors".
std::string counted(std::uint64_t count, std::string_view noun);

/// Without the capital and the full stop, to follow "help:".
std::string as_clause(std::string_view sentence);

/// `text` as lines that fit a terminal. The first starts with `lead`; the rest align with it.
std::string wrapped(std::string_view lead, std::string_view text);

/// A line of a user's code: printable, with single spaces, and cut short if it is very long.
std::string excerpt(std::string_view code);

}  // namespace gpusim

// Names and code from a user's files, made safe to show.
#pragma once

#include <string>
#include <string_view>

namespace gpusim {

/// Replaces each byte that is not part of a UTF-8 character with U+FFFD.
std::string valid_utf8(std::string_view text);

/// One line that cannot steer a terminal: tabs become spaces, and other controls read as \x1b.
std::string printable(std::string_view text);

/// The same as text of HTML or XML, which may also stand in an attribute.
std::string markup_line(std::string_view text);

}  // namespace gpusim

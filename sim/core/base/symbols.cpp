#include "sim/core/base/symbols.h"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <charconv>
#include <string_view>

namespace gpusim {
namespace {

/// "_ZN7cutlass13device_kernelI..." becomes "cutlass::device_kernel<...>".
std::string leading_names(std::string_view rest) {
  rest.remove_prefix(std::min(rest.find_first_of("123456789"), rest.size()));
  std::string names;
  for (std::size_t length = 0;;) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    rest.remove_prefix(end - rest.data());
    if (error != std::errc{} || length > rest.size()) break;
    names.append(names.empty() ? "" : "::").append(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return rest.starts_with('I') ? names + "<...>" : names;
}

/// Where the bracket is that the last character of `text` closes.
std::size_t opening_of_last(const std::string& text, char open) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- != 0;) {
    depth += text[at] == text.back() ? 1 : text[at] == open ? -1 : 0;
    if (depth == 0) return at;
  }
  return text.size();
}

}  // namespace

// The demangler gives up on names as long as CUTLASS's.
std::string demangled_kernel(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::string full = boost::core::demangle(symbol.c_str());
  return full != symbol ? full : leading_names(symbol);
}

std::string brief_kernel_name(const std::string& symbol) {
  constexpr std::size_t kLongest = 60;
  std::string name = demangled_kernel(symbol);
  if (name.ends_with(')')) name.resize(opening_of_last(name, '('));
  if (name.starts_with("void ")) name.erase(0, name.find(' ') + 1);
  if (name.size() <= kLongest) return name;
  if (name.ends_with('>')) return name.substr(0, opening_of_last(name, '<')) + "<...>";
  return name.substr(0, kLongest) + "...";
}

}  // namespace gpusim

#include "tests/analysis/mutation/statements.h"

#include <algorithm>
#include <cctype>

namespace gpusim::test {
namespace {

/// The offset past the comment or string at `at`, or `at` if there is none.
std::size_t skip_prose(std::string_view text, std::size_t at) {
  const auto past = [&](std::string_view close, std::size_t from) {
    return std::min(text.find(close, from), text.size() - close.size()) + close.size();
  };
  if (text.substr(at, 2) == "//") return past("\n", at);
  if (text.substr(at, 2) == "/*") return past("*/", at + 2);
  return text[at] == '"' ? past("\"", at + 1) : at;
}

std::size_t skip_word(std::string_view text, std::size_t at) {
  for (; at < text.size(); ++at) {
    if (text.substr(at, 2) == "::") {
      ++at;
    } else if (std::isalnum(static_cast<unsigned char>(text[at])) == 0 &&
               std::string_view("_.$%@!").find(text[at]) == std::string_view::npos) {
      break;
    }
  }
  return at;
}

}  // namespace

std::vector<Statement> statements_of(std::string_view module) {
  std::vector<Statement> statements;
  std::size_t guard = std::string_view::npos;
  int line = 1;
  for (std::size_t at = 0; at < module.size();) {
    const std::string_view word = module.substr(at, skip_word(module, at) - at);
    std::size_t next = std::max({at + 1, at + word.size(), skip_prose(module, at)});
    if (word.starts_with('@')) {
      guard = at;
    } else if (!word.empty()) {
      const std::size_t semicolon = module.find(';', next);
      if (std::islower(static_cast<unsigned char>(word[0])) != 0 &&
          word.find('.') != std::string_view::npos && semicolon != std::string_view::npos) {
        statements.push_back({line, std::min(guard, at), at, semicolon + 1, std::string(word),
                              std::string(module.substr(next, semicolon - next))});
        next = semicolon + 1;
      }
      guard = std::string_view::npos;
    }
    line += std::count(module.begin() + at, module.begin() + next, '\n');
    at = next;
  }
  return statements;
}

bool has_part(std::string_view mnemonic, std::string_view part) {
  for (std::size_t at = 0; at < mnemonic.size();) {
    const std::size_t dot = std::min(mnemonic.find('.', at), mnemonic.size());
    if (mnemonic.substr(at, dot - at) == part) return true;
    at = dot + 1;
  }
  return false;
}

bool has_any(std::string_view mnemonic, Parts parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return has_part(mnemonic, part); });
}

}  // namespace gpusim::test

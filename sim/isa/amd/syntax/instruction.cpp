#include <algorithm>
#include <array>
#include <cctype>

#include "sim/isa/amd/syntax/assembly.h"

namespace gpusim::amd {
namespace {

/// Splits at each character outside brackets and strings of which `separates(position)` is true.
template <class Separates>
std::vector<std::string_view> split_where(std::string_view text, Separates separates) {
  std::vector<std::string_view> parts;
  int depth = 0;
  bool quoted = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (depth == 0 && !quoted && separates(at))) {
      if (const std::string_view part = trim(text.substr(start, at - start)); !part.empty())
        parts.push_back(part);
      start = at + 1;
    } else if (quoted && text[at] == '\\' && at + 1 < text.size()) {
      ++at;
    } else if (text[at] == '"') {
      quoted = !quoted;
    } else if (!quoted) {
      depth += (text[at] == '(' || text[at] == '[') - (text[at] == ')' || text[at] == ']');
    }
  }
  return parts;
}

/// Spaces within an expression stand beside an operator, and those before a modifier do not.
std::vector<std::string_view> split_words(std::string_view text) {
  return split_where(text, [&](std::size_t at) {
    if (at + 1 == text.size() || std::isspace(static_cast<unsigned char>(text[at])) == 0 ||
        std::isalpha(static_cast<unsigned char>(text[at + 1])) == 0) {
      return false;
    }
    const std::string_view before = trim(text.substr(0, at));
    return !before.empty() &&
           std::string_view("+-*/&^<>:").find(before.back()) == std::string_view::npos;
  });
}

bool is_modifier(std::string_view word) {
  constexpr std::array<std::string_view, 4> kFlags{"sc0", "sc1", "nt", "nv"};
  const std::size_t mark = word.find_first_of(":[(");
  return (mark != std::string_view::npos && word[mark] == ':') ||
         std::find(kFlags.begin(), kFlags.end(), word) != kFlags.end();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\f\v";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string_view> split_list(std::string_view text) {
  return split_where(text, [&](std::size_t at) { return text[at] == ','; });
}

std::string_view take_label(std::string_view& text) {
  const std::string_view name = leading_word(text);
  const std::string_view rest = trim(text.substr(name.size()));
  if (name.empty() || !rest.starts_with(':')) return {};
  text = trim(rest.substr(1));
  return name;
}

std::vector<std::string_view> split_pair(std::string_view text) {
  const std::size_t joint = text.find("::");
  if (joint == std::string_view::npos) return {text};
  return {trim(text.substr(0, joint)), trim(text.substr(joint + 2))};
}

Instruction split_instruction(std::string_view text) {
  Instruction instruction{.text = text, .mnemonic = text.substr(0, text.find_first_of(" \t"))};
  instruction.arguments = trim(text.substr(instruction.mnemonic.size()));
  for (const std::string_view item : split_list(instruction.arguments)) {
    const std::vector<std::string_view> words = split_words(item);
    const bool has_operand = instruction.modifiers.empty() && !is_modifier(words[0]);
    if (has_operand) instruction.operands.push_back(words[0]);
    instruction.modifiers.insert(instruction.modifiers.end(), words.begin() + (has_operand ? 1 : 0),
                                 words.end());
  }
  return instruction;
}

}  // namespace gpusim::amd

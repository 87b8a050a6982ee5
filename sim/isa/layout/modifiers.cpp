#include "sim/isa/layout/modifiers.h"

#include <algorithm>
#include <charconv>

#include "gpusim/error.h"
#include "sim/core/base/spelling.h"
#include "sim/core/base/words.h"

namespace gpusim::layout {

Words split(std::string_view text, std::string_view separators) {
  const std::vector<std::string_view> parts = gpusim::split(text, separators);
  return {parts.begin(), parts.end()};
}

std::string join(const Words& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty() && !word.empty()) text += separator;
    text += word;
  }
  return text;
}

bool contains(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::optional<std::vector<unsigned>> match_numbers(std::string_view word,
                                                   std::string_view pattern) {
  std::vector<unsigned> numbers;
  const char* next = word.data();
  const char* const end = next + word.size();
  for (const char letter : pattern) {
    if (letter == '#') {
      const auto parsed = std::from_chars(next, end, numbers.emplace_back());
      if (parsed.ec != std::errc{}) return std::nullopt;
      next = parsed.ptr;
    } else if (next == end || *next++ != letter) {
      return std::nullopt;
    }
  }
  if (next != end) return std::nullopt;
  return numbers;
}

Words Modifiers::take_all(std::string_view choices) {
  const Words wanted = split(choices);
  known_.insert(known_.end(), wanted.begin(), wanted.end());
  Words taken;
  Words left;
  for (const std::string& word : words_) (contains(wanted, word) ? taken : left).push_back(word);
  words_ = left;
  return taken;
}

std::string Modifiers::take(std::string_view choices, const std::string& absent) {
  const Words taken = take_all(choices);
  for (const std::string& word : taken) {
    if (word != taken[0]) fail("." + taken[0] + " and ." + word + " exclude each other");
  }
  return taken.empty() ? absent : taken[0];
}

std::vector<unsigned> Modifiers::take_numbers(std::string_view pattern,
                                              std::vector<unsigned> absent) {
  Words matching;
  for (const std::string& word : words_) {
    if (match_numbers(word, pattern)) matching.push_back(word);
  }
  known_.emplace_back(pattern);
  return match_numbers(take(join(matching, " ")), pattern).value_or(std::move(absent));
}

Swizzle Modifiers::take_swizzle() {
  take_all("swizzle");
  const std::string word = take("none 32b 64b 128b");
  if (word == "none") return Swizzle::kNone;
  return word == "32b" ? Swizzle::k32B : word == "64b" ? Swizzle::k64B : Swizzle::k128B;
}

std::pair<Contiguity, Contiguity> Modifiers::take_contiguities() {
  const Words words = take_all("k_contig mn_contig m_contig n_contig row col");
  if (words.size() > 2) fail("there is one contiguity for A and one for B");
  const auto meaning = [](const std::string& word, const std::string& along_k) {
    return word == "k_contig" || word == along_k ? Contiguity::kKContig : Contiguity::kMnContig;
  };
  if (words.empty()) return {Contiguity::kKContig, Contiguity::kKContig};
  return {meaning(words.front(), "row"), meaning(words.back(), "col")};
}

void Modifiers::finish() const {
  if (words_.empty()) return;
  const std::vector<std::string_view> known(known_.begin(), known_.end());
  fail(describe_unknown("modifier", words_[0], known));
}

void Modifiers::fail(const std::string& cause) const {
  throw InputError("no " + sought_ + " '" + name_ + "': " + cause);
}

void Modifiers::fail_ambiguous(const Words& candidates) const {
  throw InputError("'" + name_ + "' is ambiguous; it could be " + join(candidates, ", "));
}

std::string name_of(Swizzle swizzle) {
  if (swizzle > Swizzle::k128B) {
    return "128B.atom" + std::to_string(swizzle_atom(swizzle)) +
           (swizzle == Swizzle::k128BAtom32BFlip8B ? "B.flip8B" : "B");
  }
  return swizzle == Swizzle::kNone ? "none" : std::to_string(swizzle_span(swizzle)) + "B";
}

std::string name_of(Contiguity contiguity) {
  return contiguity == Contiguity::kKContig ? "k_contig" : "mn_contig";
}

}  // namespace gpusim::layout

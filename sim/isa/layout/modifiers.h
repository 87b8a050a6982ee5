// The words of a layout's name, which may come in any order.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/layout/fragment.h"
#include "gpusim/layout/swizzle.h"

namespace gpusim::layout {

using Words = std::vector<std::string>;

/// Without empty words.
Words split(std::string_view text, std::string_view separators = " ");
std::string join(const Words& words, std::string_view separator);
bool contains(const Words& words, std::string_view word);

/// The numbers in `word`, if it is `pattern` with a number for each '#'.
std::optional<std::vector<unsigned>> match_numbers(std::string_view word, std::string_view pattern);

/// Each question removes the words that answer it. `choices` are separated by spaces.
/// Whatever fails throws an InputError that quotes the user's name.
class Modifiers {
 public:
  /// `sought` is what the name should be that of.
  Modifiers(std::string name, Words words, std::string sought = "layout")
      : name_(std::move(name)), words_(std::move(words)), sought_(std::move(sought)) {}

  /// In the order in which they were given.
  Words take_all(std::string_view choices);
  /// `absent` if none was given. Fails if they contradict each other.
  std::string take(std::string_view choices, const std::string& absent = "");
  bool take_flag(std::string_view choices) { return !take_all(choices).empty(); }
  /// Such as "m#n#k#". `absent` if there is no such word.
  std::vector<unsigned> take_numbers(std::string_view pattern, std::vector<unsigned> absent = {});
  /// 128B unless another is named.
  Swizzle take_swizzle();
  /// Of A and of B: one word stands for both, and none for k_contig.
  std::pair<Contiguity, Contiguity> take_contiguities();

  const Words& rest() const { return words_; }
  /// Fails if a word is left.
  void finish() const;
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_ambiguous(const Words& candidates) const;

 private:
  std::string name_;
  Words words_;
  std::string sought_;
  Words known_;
};

std::string name_of(Swizzle swizzle);
std::string name_of(Contiguity contiguity);

}  // namespace gpusim::layout

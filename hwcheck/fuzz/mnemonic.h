// An opcode with its modifiers, and how one is drawn from the simulator's table of forms.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "hwcheck/fuzz/dice.h"
#include "sim/isa/ptx/form.h"

namespace gpusim::hwcheck {

class Mnemonic {
 public:
  Mnemonic() = default;
  explicit Mnemonic(std::string_view text, char separator = '.');

  /// Such as "ld.global.v4.f32".
  const std::string& text() const { return text_; }
  /// What the dots separate, or in AMDGCN the underscores. The opcode's words count too.
  const std::vector<std::string>& words() const { return words_; }

  bool has(std::string_view word) const;
  bool has_any(std::initializer_list<std::string_view> words) const;
  bool has_prefix(std::string_view prefix) const;
  /// The text, if it has `word`. So a probe uses the instruction under test where that fits.
  std::string_view text_if(std::string_view word, std::string_view otherwise) const;
  /// The digit in a word shaped like `shape`: with "v#", 4 for ".v4".
  unsigned digit(std::string_view shape, unsigned otherwise = 1) const;

 private:
  std::string text_;
  std::vector<std::string> words_;
};

/// A part of the table of forms.
struct Selection {
  std::vector<std::string> opcodes;
  /// False of what ptxas rejects or a probe cannot run. It is also asked about mnemonics that lack
  /// their later modifiers, so it may only object to words that are there.
  bool (*allows)(const Mnemonic&) = nullptr;
  /// If there are any, a mnemonic must have one of these words.
  std::vector<std::string_view> needs;
  /// In place of all that, from the AMD table. Each has one spelling.
  std::vector<std::string_view> amd_instructions;
};

/// The rows that have a selected mnemonic on `target`.
std::vector<const ptx::Form*> forms_in(const Selection& selection, ptx::Target target);
/// One of the selected mnemonics of `form`, or of any form. Throws Discard if it finds none.
Mnemonic spell(Dice& dice, const Selection& selection, const ptx::Form& form);
Mnemonic spell(Dice& dice, const Selection& selection);

}  // namespace gpusim::hwcheck

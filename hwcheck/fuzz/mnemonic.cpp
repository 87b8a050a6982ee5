#include "hwcheck/fuzz/mnemonic.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <span>

#include "sim/core/base/words.h"
#include "sim/isa/ptx/form_targets.h"

namespace gpusim::hwcheck {
namespace {

std::vector<const ptx::Form*> forms_with_opcodes(const Selection& selection, ptx::Target target) {
  std::vector<const ptx::Form*> forms;
  for (const ptx::Form& form : ptx::all_forms()) {
    if (std::count(selection.opcodes.begin(), selection.opcodes.end(), opcode_of(form)) != 0 &&
        is_on(form, target)) {
      forms.push_back(&form);
    }
  }
  return forms;
}

using Groups = std::vector<std::vector<std::string_view>>;

Mnemonic with_modifier(const Mnemonic& start, std::string_view modifier) {
  return modifier.empty() ? start : Mnemonic(start.text() + '.' + std::string(modifier));
}

bool is_allowed(const Selection& selection, const Mnemonic& mnemonic) {
  return selection.allows == nullptr || selection.allows(mnemonic);
}

/// Whether it has a word that is needed, or may yet get one from the groups that are `left`.
bool may_meet_needs(const Selection& selection, const Mnemonic& mnemonic,
                    std::span<const Groups::value_type> left = {}) {
  return selection.needs.empty() || std::ranges::any_of(selection.needs, [&](auto word) {
           const auto offers = [&](const auto& group) {
             return std::ranges::count(group, word) != 0;
           };
           return mnemonic.has(word) || std::ranges::any_of(left, offers);
         });
}

/// Whether some choice from the groups that are `left` makes a selected mnemonic of `start`.
bool can_finish(const Selection& selection, const Mnemonic& start,
                std::span<const Groups::value_type> left) {
  if (!may_meet_needs(selection, start, left)) return false;
  return left.empty() || std::ranges::any_of(left.front(), [&](std::string_view modifier) {
           const Mnemonic longer = with_modifier(start, modifier);
           return is_allowed(selection, longer) && can_finish(selection, longer, left.subspan(1));
         });
}

/// Choosing group by group keeps an alternative likely even if it rules out most of the later ones.
std::optional<Mnemonic> try_to_spell(Dice& dice, const Selection& selection,
                                     const ptx::Form& form) {
  Mnemonic mnemonic(opcode_of(form));
  for (const std::vector<std::string_view>& group : modifier_groups(form, dice.target())) {
    std::vector<Mnemonic> options;
    for (const std::string_view modifier : group) {
      const Mnemonic longer = with_modifier(mnemonic, modifier);
      if (is_allowed(selection, longer)) options.push_back(longer);
    }
    if (options.empty()) return std::nullopt;
    mnemonic = dice.pick_from(options);
  }
  if (!may_meet_needs(selection, mnemonic)) return std::nullopt;
  return mnemonic;
}

template <class Attempt>
Mnemonic insist(Dice& dice, Attempt attempt) {
  return *dice.until(attempt, [](const std::optional<Mnemonic>& made) { return made.has_value(); });
}

}  // namespace

Mnemonic::Mnemonic(std::string_view text, char separator) : text_(text) {
  for (const std::string_view word : split(text, separator)) words_.emplace_back(word);
}

bool Mnemonic::has(std::string_view word) const {
  return std::find(words_.begin(), words_.end(), word) != words_.end();
}

bool Mnemonic::has_any(std::initializer_list<std::string_view> words) const {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) { return has(word); });
}

std::string_view Mnemonic::text_if(std::string_view word, std::string_view otherwise) const {
  return has(word) ? text_ : otherwise;
}

bool Mnemonic::has_prefix(std::string_view prefix) const {
  return std::any_of(words_.begin(), words_.end(),
                     [&](const std::string& word) { return word.starts_with(prefix); });
}

unsigned Mnemonic::digit(std::string_view shape, unsigned otherwise) const {
  const std::size_t at = shape.find('#');
  for (std::string word : words_) {
    if (word.size() != shape.size() || std::isdigit(word[at]) == 0) continue;
    const char found = std::exchange(word[at], '#');
    if (word == shape) return found - '0';
  }
  return otherwise;
}

std::vector<const ptx::Form*> forms_in(const Selection& selection, ptx::Target target) {
  std::vector<const ptx::Form*> forms = forms_with_opcodes(selection, target);
  std::erase_if(forms, [&](const ptx::Form* form) {
    const Groups groups = modifier_groups(*form, target);
    return !can_finish(selection, Mnemonic(opcode_of(*form)), groups);
  });
  return forms;
}

Mnemonic spell(Dice& dice, const Selection& selection, const ptx::Form& form) {
  return insist(dice, [&] { return try_to_spell(dice, selection, form); });
}

Mnemonic spell(Dice& dice, const Selection& selection) {
  const std::vector<const ptx::Form*> forms = forms_with_opcodes(selection, dice.target());
  return insist(dice, [&] { return try_to_spell(dice, selection, *dice.pick_from(forms)); });
}

}  // namespace gpusim::hwcheck

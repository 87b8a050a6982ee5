#include "sim/isa/ptx/form.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <unordered_map>

#include "sim/core/base/words.h"
#include "sim/isa/ptx/form_targets.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/type.h"

namespace gpusim::ptx {
namespace {

struct Alternative {
  std::string_view modifier;
  std::optional<Targets> needs;
};

struct Group {
  std::vector<Alternative> alternatives;
  bool optional = false;
};

struct Pattern {
  std::vector<std::string_view> opcode;  // "cp.async" is two words, which must come first.
  std::vector<Group> groups;
};

Pattern parse_pattern(std::string_view text) {
  const std::vector<std::string_view> words = split(text, ' ');
  Pattern pattern{split(words[0], '.')};
  for (std::string_view word : std::span(words).subspan(1)) {
    Group& group = pattern.groups.emplace_back();
    group.optional = word.starts_with('{');
    if (group.optional) word = word.substr(1, word.size() - 2);
    for (const std::string_view choice : split(word, '|')) {
      const std::size_t at = choice.find('@');
      Alternative& alternative = group.alternatives.emplace_back(Alternative{choice.substr(0, at)});
      if (at == std::string_view::npos) continue;
      alternative.needs = Targets::parse(choice.substr(at + 1));
    }
  }
  return pattern;
}

// Modifiers of one class mean different things in different places.
enum OrderedClass : std::uint8_t { kType, kSpace, kLayout, kUnordered };

OrderedClass class_of(std::string_view modifier) {
  if (parse_type(modifier)) return kType;
  if (modifier == "global" || modifier.starts_with("shared")) return kSpace;
  return modifier == "row" || modifier == "col" ? kLayout : kUnordered;
}

// The targets that have the instruction, if it matches.
std::optional<Targets> match(const Form& form, std::span<const std::string_view> words) {
  const Pattern pattern = parse_pattern(form.pattern);
  if (words.size() < pattern.opcode.size() ||
      !std::equal(pattern.opcode.begin(), pattern.opcode.end(), words.begin())) {
    return std::nullopt;
  }
  Targets needs = form.needs;
  std::vector<bool> filled(pattern.groups.size());
  std::array<std::size_t, kUnordered + 1> first_open{};
  const auto place = [&](std::string_view modifier) {
    const OrderedClass ordered = class_of(modifier);
    for (std::size_t i = first_open[ordered]; i < pattern.groups.size(); ++i) {
      for (const Alternative& alternative : pattern.groups[i].alternatives) {
        if (filled[i] || alternative.modifier != modifier) continue;
        filled[i] = true;
        if (ordered != kUnordered) first_open[ordered] = i + 1;
        if (alternative.needs) needs = needs & *alternative.needs;
        return true;
      }
    }
    return false;
  };
  if (!std::all_of(words.begin() + pattern.opcode.size(), words.end(), place)) return std::nullopt;
  for (std::size_t i = 0; i < filled.size(); ++i) {
    if (!filled[i] && !pattern.groups[i].optional) return std::nullopt;
  }
  return needs;
}

const std::vector<const Form*>& forms_starting_with(std::string_view word) {
  static const auto by_opcode = [] {
    std::unordered_map<std::string_view, std::vector<const Form*>> index{{"", {}}};
    for (const Form& form : all_forms()) {
      const std::string_view pattern = form.pattern;
      index[pattern.substr(0, pattern.find_first_of(" ."))].push_back(&form);
    }
    return index;
  }();
  const auto found = by_opcode.find(word);
  return found != by_opcode.end() ? found->second : by_opcode.at("");
}

std::vector<std::vector<std::string_view>> groups_on(const Form& form,
                                                     std::optional<Target> target) {
  std::vector<std::vector<std::string_view>> groups;
  for (const Group& group : parse_pattern(form.pattern).groups) {
    std::vector<std::string_view>& modifiers = groups.emplace_back(group.optional ? 1 : 0);
    for (const Alternative& choice : group.alternatives) {
      if (!target || !choice.needs || choice.needs->has(*target))
        modifiers.push_back(choice.modifier);
    }
  }
  return groups;
}

Forms joined(std::initializer_list<Forms (*)()> families) {
  Forms forms;
  for (const auto family : families) {
    for (Form& form : family()) forms.push_back(std::move(form));
  }
  return forms;
}

}  // namespace

Forms all_with(const Traits& traits, Forms forms) {
  for (Form& form : forms) form.traits = traits;
  return forms;
}

Forms arithmetic_forms() {
  using namespace arithmetic;
  return joined({integer_forms, carry_forms, bit_field_forms, logic_forms, float_forms,
                 float_sign_and_order_forms, approximate_forms, comparison_forms, conversion_forms,
                 packed_conversion_forms, scalar_video_forms, simd_video_forms});
}

Forms tcgen05_forms() {
  return joined({tcgen05_lifetime_forms, tcgen05_load_store_forms, tcgen05_copy_forms,
                 tcgen05_mma_forms, tcgen05_sync_forms});
}

const Forms& all_forms() {
  static const Forms table = joined(
      {arithmetic_forms, atomic_forms,     barrier_forms, bulk_copy_forms, cache_forms,
       call_forms,       collective_forms, control_forms, cp_async_forms,  launch_control_forms,
       load_store_forms, ldmatrix_forms,   mma_forms,     wgmma_forms,     wmma_memory_forms,
       mbarrier_forms,   move_forms,       tcgen05_forms, tensormap_forms, tensor_forms,
       multimem_forms,   bulk_store_forms});
  return table;
}

std::vector<FormMatch> match_forms(std::string_view mnemonic) {
  const std::vector<std::string_view> words = split(mnemonic, '.');
  std::vector<FormMatch> matches;
  for (const Form* form : forms_starting_with(words.empty() ? "" : words[0])) {
    if (const std::optional<Targets> needs = match(*form, words)) {
      matches.push_back({form, *needs, {words.begin() + 1, words.end()}});
    }
  }
  return matches;
}

FormMatch match_form(std::string_view mnemonic) {
  std::vector<FormMatch> matches = match_forms(mnemonic);
  return matches.empty() ? FormMatch{} : std::move(matches.front());
}

std::string_view opcode_of(const Form& form) {
  return std::string_view(form.pattern).substr(0, form.pattern.find(' '));
}

std::vector<std::vector<std::string_view>> modifier_groups(const Form& form) {
  return groups_on(form, std::nullopt);
}

std::vector<std::vector<std::string_view>> modifier_groups(const Form& form, Target target) {
  return groups_on(form, target);
}

bool is_on(const Form& form, Target target) {
  return form.needs.has(target) &&
         std::ranges::none_of(groups_on(form, target), [](const auto& any) { return any.empty(); });
}

std::vector<std::string> spellings(const Form& form) {
  std::vector<std::string> mnemonics{std::string(opcode_of(form))};
  for (const std::vector<std::string_view>& group : modifier_groups(form)) {
    std::vector<std::string> longer;
    for (const std::string& start : mnemonics) {
      for (const std::string_view modifier : group) {
        longer.push_back(modifier.empty() ? start : start + "." + std::string(modifier));
      }
    }
    mnemonics = std::move(longer);
  }
  return mnemonics;
}

}  // namespace gpusim::ptx

#include "sim/tools/support_table/support.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpusim/error.h"
#include "sim/core/base/words.h"
#include "sim/isa/ptx/form_targets.h"
#include "sim/isa/ptx/typo.h"
#include "sim/tools/support_table/cross_checks.h"
#include "sim/tools/support_table/gaps.h"

namespace gpusim {
namespace {

bool has_modifier(const ptx::Form& form, std::string_view modifier) {
  const auto groups = modifier_groups(form);
  return std::any_of(groups.begin(), groups.end(), [&](const auto& group) {
    return std::find(group.begin(), group.end(), modifier) != group.end();
  });
}

/// "cp.async" and "ld.shared" each name several forms.
bool is_named(const ptx::Form& form, std::string_view name) {
  const std::string opcode = std::string(opcode_of(form)) + '.';
  std::string rest = std::string(name) + '.';
  if (name.empty() || opcode.starts_with(rest)) return true;
  if (!rest.starts_with(opcode)) return false;
  for (rest.erase(0, opcode.size()); !rest.empty(); rest.erase(0, rest.find('.') + 1)) {
    if (!has_modifier(form, rest.substr(0, rest.find('.')))) return false;
  }
  return true;
}

std::vector<const ptx::Form*> forms_named(std::string_view name) {
  const ptx::Form* spelled = ptx::match_form(name).form;
  std::vector<const ptx::Form*> forms;
  for (const ptx::Form& form : ptx::all_forms()) {
    if (&form == spelled || is_named(form, name)) forms.push_back(&form);
  }
  return forms;
}

[[noreturn]] void refuse(std::string_view name) {
  const std::string text = fmt::format("gpusim models no form of '{}'", name);
  if (const std::string_view why = why_not_modelled(name); !why.empty()) {
    throw UnsupportedError(fmt::format("{}. {}", text, why));
  }
  const auto names_any = [](std::string_view other) { return !forms_named(other).empty(); };
  throw UnsupportedError(text + ptx::suggest_mnemonic(name, names_any));
}

using Modifiers = std::vector<std::string_view>;

/// The alternatives of a form that need a later GPU than Hopper.
Modifiers later_modifiers(const ptx::Form& form) {
  const auto all = modifier_groups(form);
  const auto on_hopper = modifier_groups(form, ptx::kSm90a);
  Modifiers later;
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const std::string_view modifier : all[i]) {
      if (std::ranges::count(on_hopper[i], modifier) + std::ranges::count(later, modifier) == 0)
        later.push_back(modifier);
    }
  }
  return later;
}

Modifiers those_in(std::string_view name, Modifiers modifiers) {
  const Modifiers asked = split(name, '.');
  std::erase_if(modifiers, [&](auto any) { return std::ranges::count(asked, any) == 0; });
  return modifiers;
}

/// ".param or .v8"
std::string either_of(const Modifiers& modifiers) {
  std::string list;
  for (const std::string_view modifier : modifiers)
    list.append(list.empty() ? "." : " or .").append(modifier);
  return list;
}

/// No recording is from Blackwell, so a second implementation is the best evidence there is.
FormSupport blackwell_support(const ptx::Form& form, std::string_view name) {
  const ptx::FormMatch spelled = ptx::match_form(name);
  const std::string needs = (spelled.form == &form ? spelled.needs : form.needs).name();
  const std::string_view against = cross_check_of(form);
  if (!against.empty()) return {form.pattern, needs, "cross-checked", std::string(against)};
  return {form.pattern, needs, "manual", "No Blackwell GPU has run it."};
}

FormSupport support_of(const ptx::Form& form, const Evidence& evidence, std::string_view name) {
  const Modifiers later = later_modifiers(form);
  if (!is_on(form, ptx::kSm90a) || !those_in(name, later).empty())
    return blackwell_support(form, name);
  FormSupport support{form.pattern, form.needs.name(), "manual", "", evidence.cases};
  if (evidence.cases == 0) {
    const std::string_view why = why_not_fuzzed(form);
    support.details = why.empty() ? "No recording has it." : why;
    return support;
  }
  support.details = fmt::format("{} cases in {} of its spellings, on {}", evidence.cases,
                                evidence.spellings, evidence.gpus);
  if (!later.empty()) support.details += ", and none with Blackwell's " + either_of(later);
  const std::string untested = either_of(those_in(name, split(evidence.untested, '.')));
  if (!untested.empty()) {
    support.details =
        fmt::format("No recording tests {}. The form has {}.", untested, support.details);
    support.lacks_modifier = true;
  } else {
    support.level = "hardware";
  }
  return support;
}

}  // namespace

const std::vector<Evidence>& recorded_evidence() {
  static const std::vector<Evidence> table{
#include "sim/tools/support_table/evidence.inc"
  };
  return table;
}

std::vector<FormSupport> find_support(std::string_view name,
                                      const std::vector<Evidence>& evidence) {
  std::vector<FormSupport> found;
  for (const ptx::Form* form : forms_named(name)) {
    const auto row = std::find_if(evidence.begin(), evidence.end(),
                                  [&](const Evidence& any) { return any.form == form->pattern; });
    found.push_back(support_of(*form, row != evidence.end() ? *row : Evidence{}, name));
  }
  for (FormSupport& each : find_amd_support(name)) found.push_back(std::move(each));
  if (found.empty()) refuse(name);
  return found;
}

std::string support_text(const std::vector<FormSupport>& forms) {
  std::string text;
  std::size_t tested = 0;
  bool lacks_modifier = false;
  for (const FormSupport& each : forms) {
    text +=
        fmt::format("{}\n    needs {}; {}: {}\n", each.form, each.needs, each.level, each.details);
    tested += each.level == "hardware" ? 1 : 0;
    lacks_modifier |= each.lacks_modifier;
  }
  return text + fmt::format(
                    "{} of {} forms were tested on hardware {}\n", tested, forms.size(),
                    lacks_modifier ? "with each of these modifiers" : "in some of their spellings");
}

}  // namespace gpusim

#include "sim/tools/support_table/support.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpusim/error.h"
#include "sim/core/base/words.h"
#include "sim/isa/ptx/typo.h"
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

/// ".param or .v8"
std::string untested_in(std::string_view name, const Evidence& evidence) {
  const std::vector<std::string_view> asked = split(name, '.');
  std::string list;
  for (const std::string_view modifier : split(evidence.untested, '.')) {
    if (std::find(asked.begin(), asked.end(), modifier) == asked.end()) continue;
    list.append(list.empty() ? "." : " or .").append(modifier);
  }
  return list;
}

FormSupport support_of(const ptx::Form& form, const Evidence& evidence, std::string_view name) {
  FormSupport support{form.pattern, form.needs.name(), "manual", "", evidence.cases};
  if (evidence.cases == 0) {
    const std::string_view why = why_not_fuzzed(form);
    support.details = why.empty() ? "No recording has it." : why;
    return support;
  }
  support.details = fmt::format("{} cases in {} of its spellings, on {}", evidence.cases,
                                evidence.spellings, evidence.gpus);
  if (const std::string untested = untested_in(name, evidence); !untested.empty()) {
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

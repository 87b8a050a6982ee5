#include "sim/support/support.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpusim/error.h"
#include "sim/support/gaps.h"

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

}  // namespace

const std::vector<Evidence>& recorded_evidence() {
  static const std::vector<Evidence> table{
#include "sim/support/evidence.inc"
  };
  return table;
}

std::string FormSupport::details() const {
  if (evidence.cases > 0) return fmt::format("{} cases on {}", evidence.cases, evidence.gpus);
  const std::string_view why = why_not_fuzzed(*form);
  return std::string(why.empty() ? "No recording has it." : why);
}

std::vector<FormSupport> find_support(std::string_view name,
                                      const std::vector<Evidence>& evidence) {
  const bool has_word = name.find_first_not_of('.') != std::string_view::npos;
  const ptx::Form* spelled = has_word ? ptx::match_form(name).form : nullptr;
  std::vector<FormSupport> found;
  for (const ptx::Form& form : ptx::all_forms()) {
    if (&form != spelled && !is_named(form, name)) continue;
    const auto row = std::find_if(evidence.begin(), evidence.end(),
                                  [&](const Evidence& any) { return any.form == form.pattern; });
    found.push_back({&form, row != evidence.end() ? *row : Evidence{}});
  }
  if (found.empty()) throw UnsupportedError(fmt::format("gpusim models no form of '{}'", name));
  return found;
}

std::string support_text(const std::vector<FormSupport>& forms) {
  std::string text;
  std::size_t recorded = 0;
  for (const FormSupport& each : forms) {
    text += fmt::format("{}\n    needs {}; {}: {}\n", each.form->pattern, each.form->needs.name(),
                        each.level(), each.details());
    recorded += each.evidence.cases > 0 ? 1 : 0;
  }
  return text + fmt::format("{} of {} forms are verified on hardware\n", recorded, forms.size());
}

}  // namespace gpusim

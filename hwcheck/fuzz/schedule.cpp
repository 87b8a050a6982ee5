#include "hwcheck/fuzz/schedule.h"

#include <algorithm>
#include <bit>
#include <map>

#include "sim/core/base/spelling.h"
#include "sim/isa/ptx/form_targets.h"

namespace gpusim::hwcheck {
namespace {

/// One for each doubling of the form's spellings.
unsigned visits_due(const Assignment& assignment) {
  if (assignment.form == nullptr) return 1;
  std::uint64_t spellings = 1;
  for (const auto& group : modifier_groups(*assignment.form, assignment.family->target))
    spellings *= group.size();
  return std::bit_width(spellings);
}

std::vector<Assignment> plan_family(const Family& family) {
  const std::vector<Assignment> all = assignments_of(family);
  std::vector<Assignment> plan;
  for (unsigned pass = 0;; ++pass) {
    const std::size_t before = plan.size();
    for (const Assignment& each : all) {
      if (pass < visits_due(each) || before < family.fewest_batches) plan.push_back(each);
    }
    if (plan.size() == before) return plan;
  }
}

}  // namespace

std::vector<Assignment> assignments_of(const Family& family) {
  std::vector<Assignment> all;
  for (const Subject& subject : family.subjects) {
    const std::vector<std::string_view>& of_amd = subject.selection.amd_instructions;
    for (const std::string_view name : of_amd) all.push_back({&family, &subject, nullptr, name});
    if (!of_amd.empty() || !subject.targets.has(family.target)) continue;
    if (subject.selection.opcodes.empty()) all.push_back({&family, &subject});
    for (const ptx::Form* form : forms_in(subject.selection, family.target))
      all.push_back({&family, &subject, form});
  }
  return all;
}

std::vector<Assignment> plan_round(const std::vector<const Family*>& families) {
  std::multimap<double, Assignment> by_time;
  for (const Family* family : families) {
    const std::vector<Assignment> plan = plan_family(*family);
    for (std::size_t i = 0; i < plan.size(); ++i) {
      by_time.emplace(static_cast<double>(i) / static_cast<double>(plan.size()), plan[i]);
    }
  }
  std::vector<Assignment> round;
  for (const auto& [time, assignment] : by_time) round.push_back(assignment);
  return round;
}

std::vector<const Family*> find_families(const std::vector<Family>& known,
                                         const std::vector<std::string>& names) {
  std::vector<std::string_view> known_names;
  std::vector<const Family*> found;
  for (const Family& family : known) {
    known_names.push_back(family.name);
    if (names.empty() || std::count(names.begin(), names.end(), family.name) != 0)
      found.push_back(&family);
  }
  for (const std::string& name : names) {
    if (std::count(known_names.begin(), known_names.end(), name) == 0) {
      throw InputError(describe_unknown("family", name, known_names));
    }
  }
  return found;
}

}  // namespace gpusim::hwcheck

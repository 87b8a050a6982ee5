// No AMD form has met hardware. Those that a second implementation agrees with are cross-checked.
#include <algorithm>

#include "sim/isa/amd/form.h"

#include "sim/isa/layout/catalogue.h"
#include "sim/isa/layout/families.h"
#include "sim/tools/support_table/support.h"

namespace gpusim {
namespace {

layout::Evidence amd_evidence(const std::vector<std::string_view>& names) {
  static const std::vector<std::string> drawn = layout::amd_names();
  if (names.front().starts_with("tensor_")) {
    return {"cross-checked", "Its descriptors, against MLIR 22's."};
  }
  const auto found = std::find_first_of(drawn.begin(), drawn.end(), names.begin(), names.end());
  if (found != drawn.end() && layout::find_layout(*found).evidence.level == "cross-checked") {
    return {"cross-checked", "Its lanes, against Triton 3.6's layouts."};
  }
  return {"manual", "From AMD's manuals and LLVM."};
}

std::string target_names(amd::Targets targets) {
  std::string names;
  for (const amd::Target target : {amd::kGfx942, amd::kGfx950, amd::kGfx1250}) {
    if ((targets & target) != 0)
      names.append(names.empty() ? "" : " or ").append(to_string(target));
  }
  return names;
}

}  // namespace

std::vector<FormSupport> find_amd_support(std::string_view name) {
  const std::string whole = amd::plain_name(name);
  const std::string start = whole.ends_with('_') || whole.empty() ? whole : whole + '_';
  const auto fits = [&](std::string_view any) { return any == whole || any.starts_with(start); };
  std::vector<FormSupport> found;
  for (const amd::Form& form : amd::all_forms()) {
    const std::vector<std::string_view> names = names_of(form);
    if (std::none_of(names.begin(), names.end(), fits)) continue;
    const auto [level, details] = amd_evidence(names);
    found.push_back({form.names, target_names(form.targets), level, details});
  }
  return found;
}

}  // namespace gpusim

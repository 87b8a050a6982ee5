#include "hwcheck/fuzz/rows.h"

#include "hwcheck/fuzz/mnemonic.h"
#include "sim/isa/amd/form.h"
#include "sim/isa/ptx/form_targets.h"
#include "sim/tools/support_table/gaps.h"

namespace gpusim::hwcheck {
namespace {

bool is_memory_or_product(const Mnemonic& op) {
  return op.has_any({"ds", "global", "flat", "scratch", "buffer", "cluster", "tensor", "load",
                     "store", "atomic", "dcache", "mfma", "wmma"});
}

std::string_view why_not_fuzzed_on_amd(const Mnemonic& op) {
  if (op.has_any({"inv", "wb", "wbinv", "wbl2", "prefetch"})) {
    return "It only tends a cache, and has no value to compare.";
  }
  if (op.text() == "global_load_tr8_b64") return "The sources disagree on where its bytes go.";
  if (op.has_any({"scale", "scale16"})) return "The reference model has no scales.";
  return "";
}

/// A row for both generations has gfx9's name and then gfx1250's. MFMA's later names are aliases.
std::vector<std::string_view> names_on(amd::Target target, const amd::Form& form) {
  std::vector<std::string_view> names = names_of(form);
  if ((form.targets & target) == 0) return {};
  if (names[0].starts_with("v_mfma")) return {names[0]};
  if (form.targets == amd::kAll && names.size() == 2) return {names[target == amd::kGfx1250]};
  return names;
}

}  // namespace

std::vector<Row> rows_of(std::string_view arch) {
  std::vector<Row> rows;
  const std::optional<amd::Target> target = amd::parse_target(arch);
  if (!target) {
    const ptx::Target gpu = ptx::parse_target(arch).value();
    for (const ptx::Form& form : ptx::all_forms()) {
      if (is_on(form, gpu)) rows.push_back({form.pattern, why_not_fuzzed(form)});
    }
    return rows;
  }
  for (const amd::Form& form : amd::all_forms()) {
    for (const std::string_view name : names_on(*target, form)) {
      const Mnemonic op(name, '_');
      if (is_memory_or_product(op)) rows.push_back({name, why_not_fuzzed_on_amd(op)});
    }
  }
  return rows;
}

}  // namespace gpusim::hwcheck

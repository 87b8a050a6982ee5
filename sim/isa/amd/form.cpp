#include "sim/isa/amd/form.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <unordered_map>

#include "sim/core/base/words.h"
#include "sim/isa/amd/instructions/families.h"

namespace gpusim::amd {

const Forms& all_forms() {
  static const Forms table = [] {
    Forms forms;
    for (const auto family :
         {scalar_forms,        control_forms,          barrier_forms,        wait_forms,
          load_store_forms,    transposing_load_forms, scalar_load_forms,    atomic_forms,
          lds_copy_forms,      matrix_forms,           tensor_copy_forms,    lds_barrier_forms,
          lane_exchange_forms, cross_lane_forms,       indexed_move_forms,   vector_integer_forms,
          vector_float_forms,  vector_compare_forms,   vector_convert_forms, wide_convert_forms}) {
      Forms rows = family();
      std::move(rows.begin(), rows.end(), std::back_inserter(forms));
    }
    return forms;
  }();
  return table;
}

std::vector<std::string_view> names_of(const Form& form) { return split(form.names, '|'); }

std::string plain_name(std::string_view mnemonic) {
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) {
    if (mnemonic.ends_with(suffix)) mnemonic.remove_suffix(suffix.size());
  }
  constexpr std::string_view kDual = "v_dual_";
  return mnemonic.starts_with(kDual) ? "v_" + std::string(mnemonic.substr(kDual.size()))
                                     : std::string(mnemonic);
}

std::string current_name(std::string name, Target target) {
  if (target != kGfx1250 || find_form(name, target) != nullptr) return name;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kRenamed{
      {{"_f16", "_num_f16"},
       {"_f32", "_num_f32"},
       {"_f64", "_num_f64"},
       {"_fmin", "_min_num_f32"},
       {"_fmax", "_max_num_f32"},
       {"_csub", "_sub_clamp_u32"},
       {"_csub_u32", "_sub_clamp_u32"},
       {"_tr_b64", "_tr8_b64"},
       {"_tr_b128", "_tr16_b128"},
       {"_dword_addtid", "_addtid_b32"},
       {"waitcnt_depctr", "wait_alu"}}};
  for (const auto& [old_end, new_end] : kRenamed) {
    if (!name.ends_with(old_end)) continue;
    std::string renamed = name.substr(0, name.size() - old_end.size()).append(new_end);
    if (find_form(renamed, target) != nullptr) return renamed;
  }
  return name;
}

const Form* find_form(std::string_view name, Targets targets) {
  static const auto by_name = [] {
    std::unordered_multimap<std::string_view, const Form*> index;
    for (const Form& form : all_forms()) {
      for (const std::string_view each : names_of(form)) index.emplace(each, &form);
    }
    return index;
  }();
  const auto [first, last] = by_name.equal_range(name);
  const auto found = std::find_if(
      first, last, [&](const auto& any) { return (any.second->targets & targets) != 0; });
  return found != last ? found->second : nullptr;
}

}  // namespace gpusim::amd

#include <boost/json/serialize.hpp>

#include "sim/formats/report/json_parts.h"
#include "sim/tools/support_table/support.h"

namespace gpusim {

std::string support_json(const std::vector<FormSupport>& forms) {
  const auto form_json = [](const FormSupport& each) -> boost::json::value {
    return {{"form", json_text(each.form)},
            {"needs", json_text(each.needs)},
            {"evidence", json_text(each.level)},
            {"cases", each.cases},
            {"details", json_text(each.details)}};
  };
  return boost::json::serialize(boost::json::object{{"forms", array_of(forms, form_json)}}) + '\n';
}

}  // namespace gpusim

// What the JSON report, its profile and the SARIF report are built from.
#pragma once

#include <boost/json/value.hpp>
#include <string_view>

#include "gpusim/finding.h"
#include "sim/core/base/lanes.h"
#include "sim/formats/report/escape.h"

namespace gpusim {

inline boost::json::value json_text(std::string_view words) {
  return boost::json::string(valid_utf8(words));
}

template <class Items, class Convert>
boost::json::array array_of(const Items& items, Convert convert) {
  boost::json::array array;
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

boost::json::array lanes_json(LaneMask lanes);
boost::json::value site_json(const Site& site);

}  // namespace gpusim

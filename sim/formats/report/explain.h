// What `gpusim explain` prints.
#pragma once

#include <string>

#include "sim/formats/report/catalogue.h"

namespace gpusim {

/// A line for each code, under its kind.
std::string list_codes();

std::string explain(const CodeEntry& entry);

}  // namespace gpusim

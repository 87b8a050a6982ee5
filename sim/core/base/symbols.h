// Mangled names in the words of a report.
#pragma once

#include <string>

namespace gpusim {

/// A name that is not mangled stays as it is.
std::string demangled_kernel(const std::string& symbol);

/// Demangled, with no result or parameters, and no template arguments if those are long.
std::string brief_kernel_name(const std::string& symbol);

}  // namespace gpusim

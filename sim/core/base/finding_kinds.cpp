#include "sim/core/base/finding_kinds.h"

#include "gpusim/finding.h"

namespace gpusim {

std::string_view to_string(FindingKind kind) {
  return kFindingKindNames.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

}  // namespace gpusim

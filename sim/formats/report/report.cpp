#include "gpusim/report.h"

#include <algorithm>
#include <stdexcept>

namespace gpusim {

bool Report::has_errors() const {
  return std::any_of(findings.begin(), findings.end(),
                     [](const Finding& finding) { return finding.severity == Severity::kError; });
}

const BufferContents& Report::buffer(std::string_view name) const {
  for (const BufferContents& candidate : buffers) {
    if (candidate.name == name) return candidate;
  }
  throw std::out_of_range("the trace has no buffer '" + std::string(name) + "'");
}

}  // namespace gpusim

#include "sim/formats/report/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "gpusim/error.h"
#include "sim/core/base/spelling.h"

namespace gpusim {

const std::vector<CodeEntry>& catalogue() {
  static const std::vector<CodeEntry> entries = [] {
    std::vector<CodeEntry> all;
    for (const std::span<const CodeEntry> part :
         {race_codes(), program_codes(), async_codes(), proxy_codes(), barrier_codes(),
          memory_codes(), launch_control_codes(), ending_codes(), tensor_memory_codes(),
          amd_codes()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    std::stable_sort(all.begin(), all.end(), [](const CodeEntry& one, const CodeEntry& other) {
      return std::tie(one.kind, one.severity) < std::tie(other.kind, other.severity);
    });
    return all;
  }();
  return entries;
}

const CodeEntry& require_code(std::string_view code) {
  std::vector<std::string_view> all;
  std::vector<std::string_view> of_that_kind;
  for (const CodeEntry& entry : catalogue()) {
    if (entry.code == code) return entry;
    all.push_back(entry.code);
    if (to_string(entry.kind) == code) of_that_kind.push_back(entry.code);
  }
  if (of_that_kind.empty()) throw InputError(describe_unknown("code", code, all));
  throw InputError(fmt::format("'{}' is a kind of finding, not a code; its codes are: {}", code,
                               fmt::join(of_that_kind, ", ")));
}

}  // namespace gpusim

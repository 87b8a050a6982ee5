// Each instruction form, with the evidence that gpusim has it right.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/form.h"

namespace gpusim {

struct Evidence {
  std::string_view form;  ///< Its pattern.
  std::uint64_t cases = 0;
  std::string_view gpus;  ///< That recorded them.
  std::size_t spellings = 0;
  std::string_view untested;  ///< The modifiers that none of those has, with dots between them.
};

/// What traces/recorded holds, as of the last build.
const std::vector<Evidence>& recorded_evidence();

struct FormSupport {
  const ptx::Form* form = nullptr;
  Evidence evidence;
  std::string untested;  ///< The modifiers asked about that no recording of the form tests.

  bool is_tested() const { return evidence.cases > 0 && untested.empty(); }
  std::string_view level() const { return is_tested() ? "hardware" : "manual"; }
  /// The GPUs and the cases, or why there are none.
  std::string details() const;
};

/// The forms that `name` is a mnemonic of, or whose words include all of its own; all for no name.
/// Throws UnsupportedError if there is none.
std::vector<FormSupport> find_support(std::string_view name,
                                      const std::vector<Evidence>& evidence = recorded_evidence());

std::string support_text(const std::vector<FormSupport>& forms);
std::string support_json(const std::vector<FormSupport>& forms);

}  // namespace gpusim

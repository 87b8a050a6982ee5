// Each instruction form, with the evidence that gpusim has it right.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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
  std::string form;
  std::string needs;
  std::string level;    ///< "hardware", "cross-checked" or "manual".
  std::string details;  ///< The GPUs and the cases, or why there are none.
  std::uint64_t cases = 0;
  bool lacks_modifier = false;  ///< One that was asked about is in no recording of the form.
};

/// The forms that `name` is a mnemonic of, or whose words include all of its own; all for no name.
/// Throws UnsupportedError if there is none.
std::vector<FormSupport> find_support(std::string_view name,
                                      const std::vector<Evidence>& evidence = recorded_evidence());

/// The AMD ones among them: those with that mnemonic, or with one that starts with its words.
std::vector<FormSupport> find_amd_support(std::string_view name);

std::string support_text(const std::vector<FormSupport>& forms);
std::string support_json(const std::vector<FormSupport>& forms);

}  // namespace gpusim

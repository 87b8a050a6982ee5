#include "sim/isa/ptx/typo.h"

#include <set>
#include <vector>

#include "sim/core/base/spelling.h"
#include "sim/core/base/words.h"
#include "sim/isa/ptx/form.h"

namespace gpusim::ptx {
namespace {

/// Every word of every form.
std::vector<std::string_view> vocabulary() {
  std::set<std::string_view> words;
  for (const Form& form : all_forms()) {
    for (const std::string_view word : split(opcode_of(form), '.')) words.insert(word);
    for (const auto& group : modifier_groups(form)) words.insert(group.begin(), group.end());
  }
  words.erase("");
  return {words.begin(), words.end()};
}

}  // namespace

std::string suggest_mnemonic(std::string_view mnemonic, bool (*is_known)(std::string_view)) {
  constexpr std::size_t kLongestMnemonic = 256;
  if (mnemonic.size() > kLongestMnemonic || is_known(mnemonic)) return "";
  const std::vector<std::string_view> known = vocabulary();
  for (const std::string_view word : split(mnemonic, '.')) {
    for (const std::string_view near : near_spellings(word, known)) {
      const std::string mended =
          std::string(mnemonic).replace(word.data() - mnemonic.data(), word.size(), near);
      if (is_known(mended)) return did_you_mean(mended);
    }
  }
  return "";
}

}  // namespace gpusim::ptx

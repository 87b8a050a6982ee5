#include "tests/analysis/mutation/spoiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "tests/analysis/mutation/statements.h"

namespace gpusim::test {
namespace {

/// Sets %spoils in `threads`.
std::string selection_of(const Threads& threads) {
  std::string text =
      ".reg .b32 %index, %side, %place, %chosen; .reg .pred %spoils; mov.u32 %index, %tid.z; ";
  for (const char axis : {'y', 'x'}) {
    text += fmt::format(
        "mov.u32 %side, %ntid.{0}; mov.u32 %place, %tid.{0}; "
        "mad.lo.u32 %index, %index, %side, %place; ",
        axis);
  }
  text += "shr.u32 %index, %index, 5; mov.u32 %chosen, 0; ";
  for (const auto& [warp, lanes] : threads) {
    text += fmt::format("setp.eq.u32 %spoils, %index, {}; @%spoils mov.u32 %chosen, {:#x}; ", warp,
                        lanes);
  }
  return text +
         "mov.u32 %place, %lanemask_eq; and.b32 %chosen, %chosen, %place; "
         "setp.ne.u32 %spoils, %chosen, 0; ";
}

int bits_of_register(const std::string& name) {
  if (name.starts_with("%rs") || name.starts_with("%h")) return 16;
  return name.starts_with("%rd") || name.starts_with("%fd") ? 64 : 32;
}

}  // namespace

std::string with_spoiled_load(std::string module, int line, const Threads& threads, int pattern) {
  std::vector<Statement> statements = statements_of(module);
  std::reverse(statements.begin(), statements.end());
  for (const Statement& load : statements) {
    if (load.line != line || !load.mnemonic.starts_with("ld.")) continue;
    std::string results = load.operands.substr(0, load.operands.find('['));
    std::replace_if(
        results.begin(), results.end(), [](char c) { return c == '{' || c == '}' || c == ','; },
        ' ');
    std::string text = " { " + selection_of(threads);
    std::istringstream names(results);
    for (std::string name; names >> name;)
      text +=
          fmt::format("@%spoils xor.b{0} {1}, {1}, {2}; ", bits_of_register(name), name, pattern);
    module.insert(load.end, text + "}");
  }
  return module;
}

}  // namespace gpusim::test

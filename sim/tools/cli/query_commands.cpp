#include "sim/tools/cli/query_commands.h"

#include <iostream>

#include "sim/formats/report/explain.h"
#include "sim/tools/support_table/support.h"

namespace gpusim::cli {

ExitStatus explain_command(const std::string& code) {
  std::cout << (code.empty() ? list_codes() : explain(require_code(code)));
  return kClean;
}

ExitStatus support_command(const std::string& instruction, bool json) {
  std::cout << (json ? support_json : support_text)(find_support(instruction, recorded_evidence()));
  return kClean;
}

ExitStatus banks_command(const banks::Question& question, bool json) {
  std::cout << banks::answer(question, json);
  return kClean;
}

}  // namespace gpusim::cli

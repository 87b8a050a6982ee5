#include "sim/runtime/session/kernel_names.h"

#include <fmt/core.h>

#include <array>

#include "gpusim/error.h"
#include "sim/core/base/symbols.h"

namespace gpusim::exec {

KernelPattern::KernelPattern(const std::string& pattern) {
  const int status = regcomp(&compiled_, pattern.c_str(), REG_EXTENDED | REG_NOSUB);
  if (status == 0) return;
  std::array<char, 128> cause{};
  regerror(status, &compiled_, cause.data(), cause.size());
  throw InputError(
      fmt::format("--kernel '{}' is no regular expression: {}", pattern, cause.data()));
}

bool KernelPattern::matches(const std::string& symbol) const {
  for (const std::string& name : {symbol, brief_kernel_name(symbol), demangled_kernel(symbol)}) {
    if (regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0) return true;
  }
  return false;
}

}  // namespace gpusim::exec

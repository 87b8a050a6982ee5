#include "sim/runtime/session/environment.h"

#include <cstdlib>

#include "gpusim/error.h"

namespace gpusim::exec {
namespace {

std::string value_or(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : otherwise;
}

/// The variable's list with `item` first. It is there already if one gpusim runs another.
std::string with_item_first(const char* variable, const std::string& item) {
  const std::string rest = value_or(variable, "");
  if (rest.empty()) return item;
  return (rest + ":").starts_with(item + ":") ? rest : item + ":" + rest;
}

}  // namespace

std::map<std::string, std::string> program_environment(const std::filesystem::path& libraries) {
  const std::string auditor = libraries / "redirect.so";
  if (auditor.find(':') != std::string::npos)
    throw InputError(auditor, 0, "the dynamic linker takes no path with a colon in it");
  return {
      {"LD_AUDIT", with_item_first("LD_AUDIT", auditor)},
      // Python then starts with the sitecustomize.py there.
      {"PYTHONPATH", with_item_first("PYTHONPATH", libraries / "python")},
      // ccache cannot see the flags that gpusim adds, so it must keep such results apart.
      {"CCACHE_NAMESPACE", with_item_first("CCACHE_NAMESPACE", "gpusim")},
      // CuTe DSL has its own compiler within it.
      {"CUTE_DSL_LINEINFO", value_or("CUTE_DSL_LINEINFO", "1")},
      // Otherwise findings name lines of the CUDA that TileLang generates, and then deletes.
      {"TILELANG_EMIT_LINE_DIRECTIVES", value_or("TILELANG_EMIT_LINE_DIRECTIVES", "2")},
  };
}

}  // namespace gpusim::exec

#include "sim/tools/cli/init_command.h"

#include <iostream>

#include "gpusim/error.h"
#include "sim/core/base/files.h"
#include "sim/formats/report/escape.h"
#include "sim/formats/report/prose.h"
#include "sim/tools/init_trace/init_trace.h"

namespace gpusim::cli {
namespace {

namespace fs = std::filesystem;

void check_output(const fs::path& file, const InitRequest& request) {
  std::error_code ignored;
  if (fs::equivalent(file, request.module, ignored)) {
    throw InputError(file.string(), 0, "the trace would replace the module; name another with -o");
  }
  if (!request.force && fs::exists(fs::symlink_status(file, ignored))) {
    throw InputError(file.string(), 0,
                     "the file exists; --force replaces it, and -o names another");
  }
}

}  // namespace

ExitStatus init_command(const InitRequest& request) {
  open_input(request.module);  // Its errors come before those about the output's name.
  const bool to_file = request.output != "-";
  const fs::path file = request.output.empty()
                            ? fs::path(request.module).filename().replace_extension(".toml")
                            : fs::path(request.output);
  if (to_file) check_output(file, request);
  const Starter starter =
      starter_trace(request.module, request.kernel, fs::absolute(file).parent_path());
  if (to_file) {
    write_file(file, starter.toml);
    std::cout << "wrote " << printable(file.string()) << "; its comments mark what was guessed\n";
  } else {
    std::cout << starter.toml;
  }
  for (const std::string& warning : starter.warnings) std::cerr << wrapped("warning: ", warning);
  return kClean;
}

}  // namespace gpusim::cli

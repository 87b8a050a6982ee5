// The command line of `gpusim-hwcheck`.
#include <CLI/CLI.hpp>
#include <iostream>

#include "hwcheck/check.h"
#include "sim/cli/commands.h"

namespace gpusim::hwcheck {
namespace {

cli::ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("Compares gpusim with a real GPU.", "gpusim-hwcheck");
  app.require_subcommand(1);
  std::vector<std::string> paths;
  bool record = false;
  CLI::App& run = *app.add_subcommand("run", "Run traces on the simulator, then on the GPU");
  run.add_option("TRACE", paths, "Traces, or folders with traces")->required()->type_name("");
  run.add_flag("--record", record, "Write the GPU's results to the files that `expect` names");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? cli::kClean : cli::kBadInput;
  }

  const std::unique_ptr<Gpu> gpu = open_cuda_gpu();
  std::cout << gpu->description() << '\n';
  return cli::test_command(paths, [&](const auto& trace) {
    return check_trace(trace, *gpu, record ? Recording::kOn : Recording::kOff);
  });
}

}  // namespace
}  // namespace gpusim::hwcheck

int main(int argc, char** argv) {
  return gpusim::cli::reporting_errors([&] { return gpusim::hwcheck::dispatch(argc, argv); });
}

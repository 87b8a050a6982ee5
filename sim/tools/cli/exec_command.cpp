#include "sim/tools/cli/exec_command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <optional>

#include "sim/core/base/files.h"
#include "sim/formats/trace/spellings.h"
#include "sim/formats/trace/validate.h"
#include "sim/isa/amd/target.h"
#include "sim/runtime/device/device.h"
#include "sim/runtime/session/environment.h"
#include "sim/runtime/session/kernel_names.h"
#include "sim/runtime/session/seeds.h"
#include "sim/runtime/session/tally.h"
#include "sim/tools/cli/exit_status.h"
#include "sim/tools/cli/output_path.h"

namespace gpusim::cli {
namespace {

std::string nvidia_chip(const std::string& arch) {
  if (amd::parse_target(arch)) {
    throw UnsupportedError(
        fmt::format("--arch {} is AMD's, but exec runs only CUDA programs; for Triton on it, use "
                    "`python -m gpusim --arch {}`",
                    arch, arch));
  }
  return exec::whole_chip(target_of({.arch = arch}).name());
}

std::filesystem::path find_libraries() {
  const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const std::filesystem::path& prefix : {home, home.parent_path()}) {
    if (std::filesystem::exists(prefix / "lib/gpusim/redirect.so")) return prefix / "lib/gpusim";
  }
  throw InputError(fmt::format(
      "gpusim's CUDA libraries are not in lib/gpusim, in or beside {}; building them takes "
      "liblz4-dev and libzstd-dev",
      home.string()));
}

exec::Child::Ending supervise(const std::vector<std::string>& command,
                              const exec::Settings& settings, exec::Tally& tally,
                              const exec::Child::Streams& streams) {
  const exec::SessionFolder session(settings);
  setenv(exec::kSessionVariable, session.path().c_str(), 1);
  exec::Child child(command, streams);
  for (std::uint64_t position = 0;;) {
    const std::optional<exec::Child::Ending> ending = child.poll();
    for (exec::Entry& entry : exec::read_entries(session.path(), position))
      tally.add(std::move(entry));
    if (!ending) continue;
    tally.add(exec::read_counts(session.path()));
    return *ending;
  }
}

}  // namespace

void take_program(int& argc, char** argv, ExecRequest& request) {
  if (argc < 2 || argv[1] != request.name()) return;
  char** const end = argv + argc;
  char** const mark = std::find(argv, end, std::string_view("--"));
  if (mark == end) return;
  request.after_mark.assign(mark + 1, end);
  argc = static_cast<int>(mark - argv);
}

int exec_command(const ExecRequest& request, const RunOptions& options) {
  std::vector<std::string> command = request.command;
  command.insert(command.end(), request.after_mark.begin(), request.after_mark.end());
  if (command.empty())
    throw InputError(fmt::format("name a program: gpusim {} -- PROGRAM ARGS...", request.name()));
  exec::Settings settings{nvidia_chip(usual_arch(request.arch)), request.kernels, "", options};
  settings.gpus = request.gpus;
  Device(settings.arch).configure(options);  // Refuses a bad --sms before the program starts.
  const exec::KernelPattern validated(request.kernels);
  exec::Tally tally(settings, std::cerr);
  check_output_path(request.report_file);
  // The program must not inherit the file, so this only finds out early that it can be written.
  if (!request.report_file.empty() && !std::filesystem::is_fifo(request.report_file)) {
    const OutputFile trial(request.report_file);
  }
  if (!request.capture_folder.empty()) {
    make_folder(request.capture_folder);
    settings.capture_folder = std::filesystem::absolute(request.capture_folder);
  }

  for (const auto& [name, value] : exec::program_environment(find_libraries()))
    setenv(name.c_str(), value.c_str(), 1);
  const exec::Child::Ending ending =
      exec::try_seeds(options, tally, [&](std::uint64_t seed, const exec::Child::Streams& streams) {
        settings.options.seed = seed;
        const exec::Child::Ending one = supervise(command, settings, tally, streams);
        settings.capture_folder.clear();  // Only the first run is captured.
        return one;
      });
  const Report report =
      tally.finish(ending, /*terse=*/request.is_build || isatty(STDERR_FILENO) == 0);
  if (!request.report_file.empty()) write_file(request.report_file, to_json(report));
  if (report.has_errors()) return kFailed;
  if (!tally.stop()) return ending.status;
  return tally.stop() == exec::Entry::Kind::kUnsupported ? kUnsupported : kBadInput;
}

}  // namespace gpusim::cli

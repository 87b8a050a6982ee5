// The command line of `gpusim`.
#include <CLI/CLI.hpp>

#include "sim/runtime/session/session.h"
#include "sim/tools/cli/banks_options.h"
#include "sim/tools/cli/command_line.h"
#include "sim/tools/cli/descriptor_options.h"
#include "sim/tools/cli/exec_command.h"
#include "sim/tools/cli/exit_status.h"
#include "sim/tools/cli/init_command.h"
#include "sim/tools/cli/layout_command.h"
#include "sim/tools/cli/numbers.h"
#include "sim/tools/cli/query_commands.h"
#include "sim/tools/cli/run_command.h"
#include "sim/tools/cli/test_command.h"

namespace gpusim::cli {
namespace {

void add_execution_options(CLI::App& command, RunOptions& options) {
  command.add_flag_callback(
      "--no-check", [&options] { options.check = false; }, "Report only what stops a run");
  add_number(command, "--threads", options.threads, whole_number(1, kMaxThreads),
             "Host threads (default: one for each core)");
  add_number(command, "--seed", options.seed, whole_number(0), "Pick another legal schedule");
  add_number(command, "--seeds", options.seeds, whole_number(1),
             "Try this many schedules, and report the first that fails");
  add_number(command, "--max-steps", options.max_steps, whole_number(1),
             "Warp instructions that one block or cluster may execute")
      ->capture_default_str();
  add_number(command, "--sms", options.sms, whole_number(1, UINT32_MAX),
             "Shrink the GPU to this many multiprocessors");
  add_number(command, "--sample", options.sample, whole_number(1, INT64_MAX),
             "Run only this many blocks of each larger launch; the report is then partial");
}

void add_policy_options(CLI::App& command, RunOptions& options) {
  const auto add = [&](const std::string& name, auto& rules, const std::string& help) {
    command.add_option(name, rules, help)->allow_extra_args(false)->type_name("CODE[[:FILE]:LINE]");
  };
  add("--allow", options.allow, "Leave out these findings; may be repeated");
  add("--deny", options.deny, "Make errors of these warnings; may be repeated");
  command.add_flag("--all-warnings", options.all_warnings,
                   "Also show the warnings in a compiler's or the toolkit's code");
}

void add_log_options(CLI::App& command, std::string& file, LogFilter& filter) {
  CLI::Option* log =
      command.add_option("--log", file, "Write each memory operation as a line of JSON")
          ->type_name("FILE");
  const auto add_filter = [&](const std::string& name, auto& list, std::uint64_t max,
                              const std::string& help) {
    add_number(command, name, list, whole_number(0, max), help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->needs(log);
  };
  add_filter("--log-block", filter.blocks, UINT64_MAX, "Log only these blocks, by linear index");
  add_filter("--log-warp", filter.warps, UINT32_MAX, "Log only these warps of a block");
  add_filter("--log-line", filter.lines, INT32_MAX, "Log only these lines of the module");
}

CLI::App& add_run_command(CLI::App& app, RunRequest& request, RunOptions& options) {
  CLI::App& run = *app.add_subcommand("run", "Run a trace and report what went wrong");
  run.add_option("TRACE", request.trace, "The trace's TOML file")->required()->type_name("");
  run.add_flag("--json", request.json, "Print the report as JSON, and nothing else");
  run.add_flag("--profile", options.profile, "Show bank conflicts and global sectors by line");
  run.add_option("--dump", request.dump_folder, "Write each buffer as DIR/NAME.npy")
      ->type_name("DIR");
  run.add_option("--sarif", request.sarif_file, "Also write the findings as SARIF, for CI")
      ->type_name("FILE");
  run.add_option("--html", request.html_file, "Also write a page with the findings and the profile")
      ->type_name("FILE");
  add_execution_options(run, options);
  add_policy_options(run, options);
  add_log_options(run, request.log_file, options.log_filter);
  return run;
}

void add_test_command(CLI::App& app, TestRequest& request, RunOptions& options) {
  CLI::App& test = *app.add_subcommand("test", "Hold traces to their expectations");
  test.add_option("PATH", request.paths, "Traces, or folders with traces")
      ->required()
      ->type_name("");
  test.add_option("--shard", request.shard, "Run only part I of N")->type_name("I/N");
  test.add_option("--junit", request.junit_file, "Also write the verdicts as XML")
      ->type_name("FILE");
  add_execution_options(test, options);
  add_policy_options(test, options);
}

CLI::App& add_layout_command(CLI::App& app, LayoutRequest& request) {
  CLI::App& layout = *app.add_subcommand("layout", "Draw which lane or address has which element");
  CLI::Option* name =
      layout.add_option("NAME", request.name, "A mnemonic, whole or shortened, or Gluon's name");
  layout.add_flag("--json", request.json, "Print JSON in place of the picture");
  CLI::Option* svg = layout.add_option("--svg", request.svg_file, "Also write the picture as SVG");
  layout.add_flag("--list", request.list, "List the names, and their evidence")
      ->excludes(name->type_name(""), svg->type_name("FILE"));
  return layout;
}

CLI::App& add_init_command(CLI::App& app, InitRequest& request) {
  CLI::App& init = *app.add_subcommand("init", "Write a starter trace for a module");
  init.add_option("MODULE", request.module, "PTX, AMDGCN assembly or a code object")
      ->required()
      ->type_name("");
  init.add_option("--kernel", request.kernel, "Launch only this kernel")->type_name("NAME");
  init.add_option("-o,--output", request.output,
                  "Default: the module's name with .toml; - prints it")
      ->type_name("FILE");
  init.add_flag("--force", request.force, "Replace the file if it exists");
  return init;
}

CLI::App& add_exec_command(CLI::App& app, ExecRequest& request, RunOptions& options) {
  CLI::App& exec = *app.add_subcommand("exec", "Run a CUDA program, and check its launches");
  const auto add = [&](const char* name, std::string& value, const char* type, const char* help) {
    exec.add_option(name, value, help)->type_name(type);
  };
  exec.add_option("PROGRAM", request.command, "After --, with its arguments")->type_name("");
  add("--arch", request.arch, "ARCH", "The GPU to simulate (default: sm_90a)");
  add_number(exec, "--gpus", request.gpus, whole_number(1, exec::kMaxGpus),
             "How many of them the program sees (default: 1)");
  add("--report", request.report_file, "FILE", "Also write the report as JSON");
  add("--capture", request.capture_folder, "DIR", "Save each launch as a trace");
  add("--kernel", request.kernels, "REGEX", "Check and capture only the kernels that match");
  add_execution_options(exec, options);
  add_policy_options(exec, options);
  exec.footer("Exit status: 1 after an error finding, 3 unsupported, else the program's own.");
  return exec;
}

CLI::App& add_build_command(CLI::App& app, ExecRequest& request) {
  CLI::App& build = *app.add_subcommand("build", "Run a build, so that `exec` can run its output");
  build.add_option("COMMAND", request.command, "After --, with its arguments")->type_name("");
  build.add_option("--arch", request.arch, "The GPU that the build sees (default: sm_90a)")
      ->type_name("ARCH");
  build.footer("Exit status: as for exec, so usually the command's own.");
  return build;
}

ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("Runs GPU kernels on the CPU, instruction by instruction.", "gpusim");
  app.set_version_flag("--version", "gpusim " GPUSIM_VERSION);
  app.require_subcommand(1);
  app.footer("Exit status: 0 clean, 1 an error finding or a mismatch, 2 bad input, 3 unsupported.");
  RunOptions options;

  RunRequest request;
  const CLI::App& run = add_run_command(app, request, options);
  TestRequest tests;
  add_test_command(app, tests, options);
  ExecRequest program;
  const CLI::App& exec = add_exec_command(app, program, options);
  take_program(argc, argv, program);
  ExecRequest builder{.is_build = true};
  const CLI::App& build = add_build_command(app, builder);
  take_program(argc, argv, builder);
  InitRequest starter;
  const CLI::App& init = add_init_command(app, starter);
  bool json = false;  // Of `banks` or `support`.
  banks::Question question;
  const CLI::App& banks = add_banks_command(app, question, json);
  DescriptorRequest fields;
  const CLI::App& descriptor = add_descriptor_command(app, fields);

  std::string code;
  CLI::App& explain = *app.add_subcommand("explain", "Describe a finding's code, or list them all");
  explain.add_option("CODE", code, "What a report has in brackets")->type_name("");

  std::string instruction;
  CLI::App& support = *app.add_subcommand("support", "List instruction forms, and their evidence");
  support.add_option("NAME", instruction, "An opcode, with any of its modifiers")->type_name("");
  support.add_flag("--json", json, "Print the list as JSON");

  LayoutRequest layout_request;
  const CLI::App& layout = add_layout_command(app, layout_request);

  if (const auto status = parse_command_line(app, argc, argv)) return *status;
  if (run.parsed()) return run_command(request, options);
  if (exec.parsed()) return static_cast<ExitStatus>(exec_command(program, options));
  if (build.parsed()) return static_cast<ExitStatus>(exec_command(builder, options));
  if (layout.parsed()) return layout_command(layout_request);
  if (init.parsed()) return init_command(starter);
  if (banks.parsed()) return banks_command(question, json);
  if (descriptor.parsed()) return descriptor_command(fields);
  if (explain.parsed()) return explain_command(code);
  if (support.parsed()) return support_command(instruction, json);
  return test_command(tests, options);
}

}  // namespace
}  // namespace gpusim::cli

int main(int argc, char** argv) {
  return gpusim::cli::reporting_errors([&] { return gpusim::cli::dispatch(argc, argv); });
}

// The command line of `gpusim-hwcheck`.
#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>

#include "hwcheck/check.h"
#include "hwcheck/families/families.h"
#include "hwcheck/fuzz/campaign.h"
#include "hwcheck/fuzz/schedule.h"
#include "hwcheck/fuzz_trace.h"
#include "hwcheck/isolation/isolated_gpu.h"
#include "hwcheck/litmus/litmus.h"
#include "hwcheck/progress.h"
#include "hwcheck/recording/replay.h"
#include "hwcheck/survey/survey.h"
#include "sim/core/base/cores.h"
#include "sim/formats/trace/spellings.h"
#include "sim/tools/cli/command_line.h"
#include "sim/tools/cli/exit_status.h"
#include "sim/tools/cli/numbers.h"
#include "sim/tools/cli/test_command.h"

namespace gpusim::hwcheck {
namespace {

using namespace cli;

// The assembler may need most of it. The back end gives a kernel less.
constexpr std::chrono::minutes kRequestLimit{2};

std::unique_ptr<Gpu> open_gpu() {
  return open_isolated_gpu({"/proc/self/exe", "serve"}, kRequestLimit);
}

std::unique_ptr<Gpu> open_gpu_preferring_amd() {
  return open_isolated_gpu({"/proc/self/exe", "serve", "--amd"}, kRequestLimit);
}

std::unique_ptr<Gpu> open_and_name_gpu() {
  std::unique_ptr<Gpu> gpu = open_gpu();
  std::cout << describe(gpu->identity()) << std::endl;
  return gpu;
}

/// CLI11's own range would let NaN through.
std::string check_seconds(const std::string& text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  const bool fits = !text.empty() && *end == 0 && seconds >= 0 && seconds <= 1e9;
  return fits ? "" : "expected a number from 0 to 1e9, found '" + text + "'";
}

void add_clock_options(CLI::App& command, CampaignOptions& options) {
  command.add_option("--seconds", options.seconds, "Start nothing new after this long")
      ->check(check_seconds)
      ->type_name("S")
      ->capture_default_str();
  add_number(command, "--seed", options.seed, whole_number(0), "Pick other cases");
}

void add_threads_option(CLI::App& command, unsigned& threads) {
  add_number(command, "--threads", threads, whole_number(1, kMaxThreads),
             "Host threads (default: one for each core, up to 16)");
}

void add_fuzz_options(CLI::App& fuzz, std::string& trace, CampaignOptions& options) {
  std::string names;
  for (const Family& family : all_families())
    names.append(names.empty() ? "" : ", ").append(family.name);
  CLI::Option* of_trace =
      fuzz.add_option("TRACE", trace, "Vary this trace's inputs instead")->type_name("");
  fuzz.add_option("--family", options.families, "Only these: " + names + "; AMD has others")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("F")
      ->excludes(of_trace);
  add_clock_options(fuzz, options);
  add_number(fuzz, "--rounds", options.rounds, whole_number(1),
             "Stop after this many visits to every form");
  fuzz.add_option_function<std::string>(
          "--shard", [&options](const std::string& text) { options.shard = parse_shard(text); },
          "Run only part I of N")
      ->type_name("I/N");
  add_number(fuzz, "--batch", options.most_cases, whole_number(1),
             "At most this many cases in a launch")
      ->excludes(of_trace);
  fuzz.add_option("--record", options.recordings, "Keep what the GPU gave, for `replay`")
      ->type_name("DIR")
      ->excludes(of_trace);
  fuzz.add_option("--no-gpu", options.arch,
                  "Compare only the reference model and the simulator, for this target")
      ->type_name("ARCH")
      ->excludes(of_trace, "--record");
  fuzz.add_option("--mismatches", options.mismatches, "Where failing traces go")
      ->type_name("DIR")
      ->capture_default_str();
  add_threads_option(fuzz, options.threads);
}

ExitStatus status_of(bool passed) { return passed ? kClean : kFailed; }

/// The families are those of the GPU's target.
bool fuzz_on_gpu(CampaignOptions options) {
  std::unique_ptr<Gpu> first = open_gpu();
  options.arch = first->identity().target;
  // The campaign asks for one before it starts its threads.
  const auto next = [&] { return first ? std::move(first) : open_gpu(); };
  return run_campaign(families_for(options.arch), options, next, std::cout);
}

bool litmus_on_gpu(const CampaignOptions& options) {
  const std::unique_ptr<Gpu> gpu = open_and_name_gpu();
  if (gpu->identity().is_amd()) throw InputError("the litmus tests need an NVIDIA GPU");
  return run_litmus(*gpu, {options.seconds, options.seed}, std::cout);
}

/// What the command line says. Each subcommand fills in a part.
struct Request {
  CampaignOptions options;
  /// Few enough cases that their recording can be sent by mail.
  CampaignOptions surveyed{.seconds = 600, .rounds = 1, .most_cases = 16};
  std::vector<std::string> paths;
  std::string trace;
  bool record = false;
  bool prefers_amd = false;
};

void add_subcommands(CLI::App& app, Request& request) {
  CLI::App& run = *app.add_subcommand("run", "Run traces on the simulator, then on the GPU");
  run.add_option("TRACE", request.paths, "Traces, or folders with traces")
      ->required()
      ->type_name("");
  run.add_flag("--record", request.record, "Make the GPU's results the traces' expectations");

  add_fuzz_options(
      *app.add_subcommand("fuzz", "Compare generated cases, and shrink those that differ"),
      request.trace, request.options);

  CLI::App& replaying =
      *app.add_subcommand("replay", "Check the simulator against recordings; needs no GPU");
  replaying.add_option("DIR", request.paths, "Recordings, or folders with them")
      ->required()
      ->type_name("");
  add_threads_option(replaying, request.options.threads);

  add_clock_options(*app.add_subcommand("litmus", "Look for orders that the checker forbids"),
                    request.options);
  add_clock_options(
      *app.add_subcommand("survey", "Probe and fuzz a GPU, and leave a folder to send back"),
      request.surveyed);

  // What the child that holds the GPU is started with. The help leaves it out.
  app.add_subcommand("serve")->group("")->add_flag("--amd", request.prefers_amd);
}

ExitStatus run_traces(const Request& request) {
  const std::unique_ptr<Gpu> gpu = open_and_name_gpu();
  return test_command({request.paths}, 1, [&](const auto& file, unsigned /*threads*/) {
    return check_trace(file, *gpu, request.record ? Expectations::kRecord : Expectations::kKeep);
  });
}

bool fuzz_as_asked(const CLI::App& fuzz, const std::string& trace, CampaignOptions options) {
  if (fuzz.count("--rounds") != 0 && fuzz.count("--seconds") == 0) options.seconds = HUGE_VAL;
  if (fuzz.count("--no-gpu") != 0) {
    options.arch = usual_arch(options.arch);
    const auto no_gpu = [] { return nullptr; };
    return run_campaign(families_for(options.arch), options, no_gpu, std::cout);
  }
  if (trace.empty()) return fuzz_on_gpu(options);
  return fuzz_trace(trace, options, *open_and_name_gpu(), std::cout);
}

ExitStatus dispatch(int argc, char** argv) {
  // Each thread of a campaign has a context of its own on the GPU.
  constexpr unsigned kUsefulThreads = 16;
  CLI::App app("Compares gpusim with a real GPU.", "gpusim-hwcheck");
  app.require_subcommand(1);
  app.footer(
      "Exit status: 0 all agreed, 1 a mismatch, a refusal or nothing compared,\n"
      "2 bad input or no GPU, 3 code or a recording that gpusim does not support.");
  Request request;
  request.options.threads = request.surveyed.threads =
      std::min(threads_or_cores(0), kUsefulThreads);
  add_subcommands(app, request);
  if (const auto status = parse_command_line(app, argc, argv)) return *status;

  if (app.got_subcommand("serve")) {
    serve([&] { return open_any_gpu(request.prefers_amd); });
    std::_Exit(0);  // The driver's clean-up would wait for a kernel that is still running.
  }
  if (app.got_subcommand("run")) return run_traces(request);
  if (app.got_subcommand("litmus")) return status_of(litmus_on_gpu(request.options));
  if (app.got_subcommand("replay")) {
    return status_of(replay(request.paths, request.options.threads, std::cout));
  }
  finish_early_on_signals();
  if (app.got_subcommand("survey")) {
    return status_of(survey("", request.surveyed, open_gpu_preferring_amd, std::cout));
  }
  return status_of(fuzz_as_asked(*app.get_subcommand("fuzz"), request.trace, request.options));
}

}  // namespace
}  // namespace gpusim::hwcheck

int main(int argc, char** argv) {
  return gpusim::cli::reporting_errors([&] { return gpusim::hwcheck::dispatch(argc, argv); });
}

#include "hwcheck/survey/survey.h"

#include <fmt/core.h>

#include <ostream>

#include "hwcheck/check.h"
#include "hwcheck/families/families.h"
#include "hwcheck/progress.h"
#include "hwcheck/recording/recording.h"
#include "hwcheck/survey/lane_groups.h"
#include "hwcheck/survey/open_rules.h"
#include "sim/core/base/files.h"
#include "sim/formats/report/text.h"

namespace gpusim::hwcheck {
namespace {

namespace fs = std::filesystem;

/// Writes to a stream, and keeps a copy.
class Transcript : public std::streambuf {
 public:
  explicit Transcript(std::ostream& shown) : shown_(shown) {}

  const std::string& text() const { return kept_; }

 private:
  int overflow(int letter) override {
    kept_ += static_cast<char>(letter);
    shown_.put(kept_.back());
    return letter;
  }
  int sync() override {
    shown_.flush();
    return 0;
  }

  std::ostream& shown_;
  std::string kept_;
};

fs::path make_survey_folder(const fs::path& parent, const std::string& target) {
  fs::path folder = parent / ("survey-" + target);
  for (int copy = 2; fs::exists(folder); ++copy) {
    folder = parent / fmt::format("survey-{}-{}", target, copy);
  }
  make_folder(folder);
  return folder;
}

/// It has the GPU's values themselves, since they matter most where they are not the simulator's.
Recording recording_of_probe(const RuleProbe& probe, const Comparison& comparison) {
  Recording recording{
      .family = "probes", .instruction = probe.name, .cases = 1, .trace = comparison.launched};
  for (Buffer& buffer : recording.trace.buffers) {
    if (buffer.expect) buffer.expect = comparison.measured.at(buffer.name);
  }
  return recording;
}

class Probing {
 public:
  Probing(Gpu& gpu, fs::path folder, std::ostream& out)
      : gpu_(gpu), folder_(std::move(folder)), out_(out) {}

  /// Each launch that fails, and each answer that is not the simulator's.
  unsigned run(const Progress& progress) && {
    const std::vector<RuleProbe> probes = probes_for(gpu_.identity().target);
    Recorder recorder(folder_, gpu_.identity(), "probes");
    for (const RuleProbe& probe : probes) {
      if (probe.name != kTimingProbe) ask(probe, recorder);
    }
    recorder.commit();
    for (const RuleProbe& probe : probes) {
      if (probe.name == kTimingProbe) time_lane_groups(probe.trace, progress);
    }
    return surprises_;
  }

 private:
  /// The GPU should not be made to fail again and again.
  std::optional<Comparison> launch(const Trace& trace, const std::string& heading) {
    constexpr unsigned kMostFailures = 2;
    if (failures_ == kMostFailures) {
      out_ << "skipped  " << heading << '\n';
      return std::nullopt;
    }
    try {
      return compare_with_gpu(trace, gpu_);
    } catch (const GpuError& error) {
      ++failures_;
      ++surprises_;
      out_ << "FAILED   " << heading << '\n' << describe_error(error) << std::flush;
      return std::nullopt;
    }
  }

  void ask(const RuleProbe& probe, Recorder& recorder) {
    const std::string heading = fmt::format("{}: {}", probe.name, probe.trace.about);
    const std::optional<Comparison> comparison = launch(probe.trace, heading);
    if (!comparison) return;
    recorder.add(recording_of_probe(probe, *comparison));
    if (comparison->differences.empty()) {
      out_ << "agrees   " << heading << std::endl;
    } else {
      ++surprises_;
      out_ << "DIFFERS  " << heading << '\n'
           << probe.answers << comparison->differences << std::endl;
    }
  }

  void time_lane_groups(const Trace& probe, const Progress& progress) {
    out_ << '\n' << probe.about << " By timing, and no part of the verdict:\n";
    std::string table;
    for (const TimedAccess& access : timed_accesses(probe)) {
      if (progress.is_over()) break;
      const std::optional<Comparison> comparison = launch(access.trace, access.mnemonic);
      if (!comparison) continue;
      const PairCycles cycles = pair_cycles(probe, comparison->measured.at("cycles"));
      out_ << fmt::format("  {:<20}{}", access.mnemonic, describe_lane_groups(cycles)) << std::endl;
      table += access.mnemonic + '\n';
      for (const std::vector<std::uint32_t>& row : cycles) {
        for (const std::uint32_t time : row) table += fmt::format(" {:>6}", time);
        table += '\n';
      }
    }
    write_file(folder_ / "lds-cycles.txt", table);
  }

  Gpu& gpu_;
  fs::path folder_;
  std::ostream& out_;
  unsigned failures_ = 0;
  unsigned surprises_ = 0;
};

bool fuzz_and_judge(const std::string& target, unsigned surprises, const fs::path& folder,
                    CampaignOptions options, const OpenGpu& open_gpu, std::ostream& out) {
  out << '\n';
  options.arch = target;
  options.recordings = folder;
  options.mismatches = folder / "mismatches";
  const bool fuzzed_well = run_campaign(families_for(options.arch), options, open_gpu, out);

  const bool agrees = surprises == 0 && fuzzed_well;
  out << (agrees ? "\nVerdict: this GPU and gpusim agree on every probe and every fuzzed case.\n"
                 : fmt::format("\nVerdict: no agreement. Probes that differed or failed: {}. "
                               "The fuzzer {}.\n",
                               surprises, fuzzed_well ? "passed" : "did not pass"))
      << "Whatever the verdict, please send back the folder " << folder.string() << std::endl;
  return agrees;
}

}  // namespace

bool survey(const fs::path& parent, const CampaignOptions& options, const OpenGpu& open_gpu,
            std::ostream& out) {
  std::unique_ptr<Gpu> gpu = open_gpu();
  const GpuIdentity identity = gpu->identity();
  families_for(identity.target);  // A GPU that has none gets no folder.
  const fs::path folder = make_survey_folder(parent, identity.target);
  Transcript transcript(out);
  std::ostream both(&transcript);
  const auto save = [&](const std::string& ending) {
    write_file(folder / "verdict.txt", transcript.text() + ending);
  };
  bool agrees = false;
  try {
    both << describe(identity) << "\n\n";
    const unsigned surprises = Probing(*gpu, folder, both).run(Progress(options.seconds));
    gpu.reset();
    save("\nThe fuzzer did not finish.\n");  // In case the machine hangs.
    agrees = fuzz_and_judge(identity.target, surprises, folder, options, open_gpu, both);
  } catch (const std::exception& error) {
    save(describe_error(Error(error.what())));
    throw;
  }
  save("");
  return agrees;
}

}  // namespace gpusim::hwcheck

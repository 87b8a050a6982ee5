#include "tests/analysis/mutation/campaign.h"

#include <fmt/format.h>

#include <fstream>
#include <utility>

#include "tests/analysis/mutation/reasons.h"
#include "tests/analysis/mutation/subject.h"

namespace gpusim::test {
namespace {

constexpr unsigned kSeeds = 8;
constexpr std::uint64_t kMaxWarpInstructions = 500'000;

/// The file has paragraphs of a reason, and then the places that it holds for.
std::string model_labelled_reason(const std::string& place) {
  std::ifstream file(GPUSIM_SOURCE_DIR "/tests/analysis/mutation/model_labelled_reasons.txt");
  std::string reason;
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("  ")) reason = line;
    if (line == "  " + place) return "model-labelled: " + reason;
  }
  return "";
}

void mutate(Campaign& campaign, const std::string& name, const Subject& subject) {
  std::map<std::filesystem::path, Evidence> evidence;
  const auto explain = [&](const std::filesystem::path& module, const Mutant& mutant) {
    if (evidence.empty()) {
      replay(subject.trace(), [&](const Launch& launch, const Timeline& timeline) {
        evidence[launch.module].add(timeline);
      });
    }
    return std::string(reason_for(mutant, evidence[module]));
  };
  for (const auto& [module, text] : subject.modules()) {
    for (const Mutant& mutant : mutants_of(text)) {
      const std::string place =
          fmt::format("{}:{} {}", name, mutant.line, to_string(mutant.change));
      const Verdict verdict = subject.judge(module, mutant);
      Campaign::Counts& counts =
          campaign
              .mutations[fmt::format("{}, {}", to_string(mutant.target), to_string(mutant.change))];
      ++counts.mutants;
      if (verdict.kind == Verdict::kCaught) {
        ++counts.caught;
      } else if (verdict.kind == Verdict::kMissed) {
        campaign.missed.push_back(place + ", " + verdict.detail);
      } else if (verdict.kind == Verdict::kWarned) {
        ++counts.warned;
        ++campaign.warnings[verdict.detail];
      } else {
        std::string reason = explain(module, mutant);
        if (reason.empty()) reason = model_labelled_reason(place);
        if (reason.empty()) campaign.unexplained.push_back(place);
        ++campaign.reasons[reason.empty() ? "unexplained" : reason];
      }
    }
  }
}

std::string table(const std::string& heading, const std::map<std::string, int>& counts) {
  std::string text = fmt::format("\n| {} | Mutants |\n| --- | --- |\n", heading);
  for (const auto& [name, count] : counts) text += fmt::format("| {} | {} |\n", name, count);
  return text;
}

}  // namespace

void Campaign::add(const std::string& name, Trace trace) {
  const auto has_module = [](const Launch& launch) { return !launch.code; };
  const bool is_ptx = trace.arch.starts_with("sm_");
  if (!is_ptx || !trace.expected_findings.empty() || trace.launches.empty() ||
      !std::all_of(trace.launches.begin(), trace.launches.end(), has_module)) {
    return;
  }
  if (run(trace, {.check = false}).stats.warp_instructions > kMaxWarpInstructions)
    return skipped.push_back(name + ": too long");
  ++traces;
  mutate(*this, name, Subject(std::move(trace), kSeeds));
}

void Campaign::add_folder(const std::filesystem::path& folder) {
  for (const std::filesystem::path& file : find_traces(folder))
    add(file.parent_path().filename(), read_trace(file));
}

std::string Campaign::summary() const {
  std::string text = fmt::format(
      "{} traces\n\n| Mutation | Mutants | Error | Warning | Silent |\n| --- | --- | --- | --- | "
      "--- |\n",
      traces);
  const auto add_row = [&](const std::string& name, const Counts& row) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", name, row.mutants, row.caught, row.warned,
                        row.mutants - row.caught - row.warned);
  };
  Counts all;
  for (const auto& [name, row] : mutations) {
    add_row(name, row);
    all = {all.mutants + row.mutants, all.caught + row.caught, all.warned + row.warned};
  }
  add_row("all", all);
  text += table("Warning", warnings) + table("Silent because", reasons);
  for (const std::string& place : unexplained) text += "unexplained: " + place + "\n";
  for (const std::string& trace : skipped) text += "skipped " + trace + "\n";
  return text;
}

}  // namespace gpusim::test

#include "tests/analysis/mutation/campaign.h"

#include <fmt/format.h>

#include <fstream>
#include <tuple>
#include <utility>

#include "tests/analysis/mutation/machine_code.h"
#include "tests/analysis/mutation/product_chain.h"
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

/// Finds out why mutants pass silently. What that takes is worked out once, when it is first
/// needed.
class Inquiry {
 public:
  explicit Inquiry(const Subject& subject) : subject_(subject) {}

  /// Empty if there is no reason.
  std::string reason(const std::filesystem::path& module, const Mutant& mutant) {
    if (evidence_.empty()) {
      replay(subject_.trace(), [&](const Launch& launch, const Timeline& timeline) {
        evidence_[launch.module].add(timeline);
      });
    }
    if (mutant.target == Target::kWgmmaFence &&
        is_amid_product_chain(subject_.modules().at(module), mutant.line,
                              evidence_[module].products))
      return "only products of one shape have used the registers since the previous wgmma.fence";
    const auto ignores_load = [&](int line, const Threads& threads) {
      const auto [known, is_new] = ignored_.try_emplace({module, line, threads});
      if (is_new) known->second = subject_.ignores_load(module, line, threads);
      return known->second;
    };
    return std::string(reason_for(mutant, evidence_[module], ignores_load));
  }

  bool keeps_machine_code(const std::filesystem::path& module, const Mutant& mutant) {
    const std::string& text = subject_.modules().at(module);
    const std::string& arch = subject_.trace().arch;
    std::string& original = machine_code_[module];
    if (original.empty()) original = machine_code_of(text, arch);
    return machine_code_of(mutant.applied_to(text), arch) == original;
  }

 private:
  const Subject& subject_;
  std::map<std::filesystem::path, Evidence> evidence_;
  std::map<std::tuple<std::filesystem::path, int, Threads>, bool> ignored_;
  std::map<std::filesystem::path, std::string> machine_code_;
};

void mutate(Campaign& campaign, const std::string& name, const Subject& subject) {
  Inquiry inquiry(subject);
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
        std::string reason = inquiry.reason(module, mutant);
        if (reason.empty() && has_assembler() && inquiry.keeps_machine_code(module, mutant))
          reason = "ptxas makes the same machine code of it";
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

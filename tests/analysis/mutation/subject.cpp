#include "tests/analysis/mutation/subject.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace gpusim::test {
namespace {

bool same_buffer(const Report& a, const Report& b, const std::string& name) {
  const std::span<const std::byte> bytes = a.buffer(name).bytes;
  return std::memcmp(bytes.data(), b.buffer(name).bytes.data(), bytes.size()) == 0;
}

bool has_finding(const Report& report, const Finding& wanted) {
  return std::any_of(report.findings.begin(), report.findings.end(), [&](const Finding& finding) {
    return finding.code == wanted.code &&
           std::equal(finding.sites.begin(), finding.sites.end(), wanted.sites.begin(),
                      wanted.sites.end(),
                      [](const Site& a, const Site& b) { return a.line == b.line; });
  });
}

}  // namespace

Subject::Subject(Trace trace, unsigned seeds)
    : trace_(std::move(trace)), seeds_(seeds), original_(run(trace_, options_)) {
  if (!original_.clean()) throw std::runtime_error(to_text(original_));
  // A mutant that never ends should not take long to say so.
  options_.max_steps = 100 * original_.stats.warp_instructions + 1'000'000;
  for (Launch& launch : trace_.launches) {
    if (!launch.module_text)
      launch.module_text = (std::ostringstream() << std::ifstream(launch.module).rdbuf()).str();
    modules_[launch.module] = *launch.module_text;
  }
  for (const Buffer& buffer : trace_.buffers) {
    if (!buffer.expect) steady_.insert(buffer.name);
  }
  for (unsigned seed = 1; seed < seeds_; ++seed) {
    const Report report = run_unchecked(trace_, seed);
    if (!report.clean()) throw std::runtime_error(to_text(report));
    std::erase_if(steady_,
                  [&](const std::string& name) { return !same_buffer(report, original_, name); });
  }
}

Verdict Subject::judge(const std::filesystem::path& module, const Mutant& mutant) const {
  const Trace mutated = with_text(module, mutant.applied_to(modules_.at(module)));
  const Report checked = run(mutated, options_);
  Verdict verdict;
  for (const Finding& finding : checked.findings) {
    if (finding.severity == Severity::kError) return {Verdict::kCaught, finding.code};
    if (!has_finding(original_, finding)) verdict = {Verdict::kWarned, finding.code};
  }
  for (unsigned seed = 0; seed < seeds_; ++seed) {
    const std::string change = difference(seed == 0 ? checked : run_unchecked(mutated, seed));
    if (!change.empty()) return {Verdict::kMissed, "seed " + std::to_string(seed) + ": " + change};
  }
  return verdict;
}

bool Subject::ignores_load(const std::filesystem::path& module, int line,
                           const Threads& threads) const {
  constexpr std::array kPatterns{-1, 1, 0x4000};
  return std::all_of(kPatterns.begin(), kPatterns.end(), [&](int pattern) {
    const std::string text = with_spoiled_load(modules_.at(module), line, threads, pattern);
    return difference(run_unchecked(with_text(module, text), 0)).empty();
  });
}

Trace Subject::with_text(const std::filesystem::path& module, const std::string& text) const {
  Trace changed = trace_;
  for (Launch& launch : changed.launches) {
    if (launch.module == module) launch.module_text = text;
  }
  return changed;
}

Report Subject::run_unchecked(const Trace& trace, unsigned seed) const {
  RunOptions options = options_;
  options.check = false;
  options.seed = seed;
  return run(trace, options);
}

std::string Subject::difference(const Report& report) const {
  if (!report.clean()) return to_text(report);
  for (const std::string& name : steady_) {
    if (!same_buffer(report, original_, name)) return "buffer '" + name + "' changes";
  }
  return "";
}

}  // namespace gpusim::test

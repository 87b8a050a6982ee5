#include <algorithm>

#include "gpusim/run.h"
#include "hwcheck/litmus/launch.h"
#include "hwcheck/litmus/verdict.h"

namespace gpusim::hwcheck::litmus {
namespace {

bool has_data(const Thread& thread) {
  return std::any_of(thread.steps.begin(), thread.steps.end(),
                     [](const Step& step) { return step.is_data; });
}

Tally tally_of(const Program& program, const Report& report) {
  std::vector<Bytes> buffers;
  for (const BufferContents& buffer : report.buffers) buffers.push_back(buffer.as<std::byte>());
  Tally tally;
  tally.add(program, buffers);
  return tally;
}

}  // namespace

bool checker_forbids(const Stage& stage) {
  const Report report = run(stage_trace(stage, 2, 0), {.threads = 1});
  for (const Finding& finding : report.findings) {
    if (finding.kind != FindingKind::kRace && finding.kind != FindingKind::kAsyncHazard &&
        finding.kind != FindingKind::kProxyFence) {
      throw Error("litmus test " + stage.shape + ", " + stage.variant +
                  " is broken: " + finding.message);
    }
  }
  return !report.has_errors();
}

bool checker_forbids(const Program& program) {
  const std::string name = "litmus test " + program.shape + ", " + program.variant;
  const Report report = run(staggered_trace(program), {.threads = 1});
  for (const Finding& finding : report.findings) {
    if (finding.kind != FindingKind::kRace) throw Error(name + " is broken: " + finding.message);
  }
  // The checker claims nothing about which values strong accesses see.
  if (report.has_errors() ||
      std::none_of(program.threads.begin(), program.threads.end(), has_data)) {
    return false;
  }
  const Tally tally = tally_of(program, report);
  if (tally.primed != tally.runs || tally.weak != 0) {
    throw Error(name + " is broken: its threads were not simulated in turn");
  }
  return true;
}

}  // namespace gpusim::hwcheck::litmus

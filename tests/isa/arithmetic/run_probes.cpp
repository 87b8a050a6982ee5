#include "tests/isa/arithmetic/run_probes.h"

#include <fstream>

#include "tests/helpers/snippet.h"
#include "tests/isa/arithmetic/probe.h"

namespace gpusim::probe {

std::vector<Results> run_all(std::span<const std::string> probes) {
  Trace trace{.arch = "sm_90a", .buffers = {test::holding("table", operand_table())}};
  for (const std::string& probe : probes) {
    const std::string name = "results" + std::to_string(trace.launches.size());
    trace.buffers.push_back(test::zeros<std::uint64_t>(name, kRows));
    trace.launches.push_back({.module = name + ".ptx",
                              .module_text = module_for(probe),
                              .grid = {kRows / 256},
                              .block = {256},
                              .args = {"table", name}});
  }
  const Report report = run(trace, {.check = false, .threads = 1});
  std::vector<Results> results;
  for (const BufferContents& buffer : std::span(report.buffers).subspan(1)) {
    results.push_back(buffer.as<std::uint64_t>());
  }
  return results;
}

Results run_one(const std::string& probe) { return run_all({&probe, 1}).at(0); }

std::vector<std::string> recorded_lines(const std::string& name) {
  std::ifstream file(GPUSIM_SOURCE_DIR "/tests/isa/arithmetic/data/" + name);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with('#')) lines.push_back(line);
  }
  return lines;
}

}  // namespace gpusim::probe

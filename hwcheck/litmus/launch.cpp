#include "hwcheck/litmus/launch.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "hwcheck/litmus/kernel.h"

namespace gpusim::hwcheck::litmus {
namespace {

Trace trace_of(const Program& program, unsigned groups, std::int64_t seed, std::int64_t jitter,
               std::int64_t stagger) {
  const std::uint64_t instances = std::uint64_t{groups} * kInstancesPerGroup;
  Launch launch{.module = "litmus.ptx",
                .module_text = kernel_text(program),
                .grid = {groups * program.blocks()},
                .block = {block_size(program)},
                .args = {"words", "seen", "traffic", seed, jitter, stagger}};
  if (program.placement == Placement::kCluster) launch.cluster = Dim3{program.blocks()};
  return {.arch = "sm_90",
          .buffers = {{.name = "words", .shape = {kWords, instances, kSectorBytes}},
                      {.name = "seen", .shape = {instances, kMaxReads}},
                      {.name = "traffic", .shape = {kTrafficBytes}}},
          .launches = {launch}};
}

}  // namespace

Trace stressed_trace(const Program& program, unsigned instances, std::uint32_t seed) {
  return trace_of(program, std::max(1U, instances / kInstancesPerGroup), seed, -1, 0);
}

Trace undelayed_trace(const Program& program, unsigned instances) {
  return trace_of(program, std::max(1U, instances / kInstancesPerGroup), 0, 0, 0);
}

Trace staggered_trace(const Program& program) {
  constexpr std::int64_t kLongerThanATimeSlice = 1000;
  return trace_of(program, 1, 0, 0, kLongerThanATimeSlice);
}

Trace stage_trace(const Stage& stage, unsigned rounds, std::uint32_t seed) {
  const unsigned clusters = std::clamp(rounds / 128, 1U, 256U);
  return {.arch = "sm_90a",
          .buffers = {{.name = "tiles", .shape = {clusters, kStageStride}},
                      {.name = "ones",
                       .shape = {kStageBytes},
                       .init = Values{Bytes(kStageBytes, std::byte{1})}},
                      {.name = "tally", .dtype = DType::kU32, .shape = {2}}},
          .launches = {{.module = "stage.ptx",
                        .module_text = kernel_text(stage),
                        .grid = {2 * clusters},
                        .block = {kStageThreads},
                        .cluster = Dim3{2},
                        .args = {"tiles", "ones", "tally", std::int64_t{rounds / clusters},
                                 std::int64_t{seed}}}}};
}

void Tally::add(const Stage& /*stage*/, const std::vector<Bytes>& buffers) {
  std::array<std::uint32_t, 2> counts{};
  std::memcpy(counts.data(), buffers.at(2).data(), sizeof counts);
  runs += counts[0];
  primed += counts[0];
  weak += counts[1];
}

void Tally::add(const Program& program, const std::vector<Bytes>& buffers) {
  const std::size_t instances = buffers.at(1).size() / kMaxReads;
  /// Where the first instance has a value, and how far on the next one has it.
  struct Condition {
    const std::byte* first;
    std::size_t stride;
    unsigned value;
    bool primes;
  };
  std::vector<Condition> conditions;
  for (const Thread& thread : program.threads) {
    for (const Step& step : thread.steps) {
      if (!step.reads()) continue;
      const bool primes = !step.is_data && step.value != 0;
      conditions.push_back({&buffers[1][conditions.size()], kMaxReads, step.value_read(), primes});
    }
  }
  for (const Final& final : program.finals) {
    conditions.push_back({&buffers[0].at(index_of(final.place) * instances * kSectorBytes),
                          kSectorBytes, final.value, false});
  }
  for (std::size_t i = 0; i < instances; ++i) {
    bool is_primed = true;
    bool is_weak = true;
    for (const Condition& condition : conditions) {
      if (static_cast<unsigned>(condition.first[i * condition.stride]) == condition.value) continue;
      is_weak = false;
      is_primed = is_primed && !condition.primes;
    }
    primed += is_primed ? 1 : 0;
    weak += is_weak ? 1 : 0;
  }
  runs += instances;
}

}  // namespace gpusim::hwcheck::litmus

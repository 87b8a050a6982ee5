// The simulator in the place of a GPU, with whatever fault a test gives it.
#pragma once

#include <functional>

#include "gpusim/run.h"
#include "hwcheck/outcome.h"

namespace gpusim::test {

class SimulatedGpu : public hwcheck::Gpu {
 public:
  /// May change the results, or throw.
  using Fault = std::function<void(const Trace&, hwcheck::Outcome&)>;

  explicit SimulatedGpu(Fault fault = nullptr) : fault_(std::move(fault)) {}

  hwcheck::GpuIdentity identity() override { return {"Stand-in", "0", target}; }
  Bytes encode(const Trace& trace) override { return hwcheck::encode_maps(trace); }

  std::vector<Bytes> run(const Trace& trace) override {
    ++launches;
    hwcheck::Outcome outcome =
        hwcheck::outcome_of(gpusim::run(trace, {.check = false, .threads = 1}));
    if (fault_) fault_(trace, outcome);
    std::vector<Bytes> buffers;
    for (const Buffer& buffer : trace.buffers) buffers.push_back(outcome.at(buffer.name));
    return buffers;
  }

  std::string target = "sm_90a";
  int launches = 0;

 private:
  Fault fault_;
};

}  // namespace gpusim::test

// A child process for tests of hwcheck's isolation. A trace's `about` tells it how to go wrong.
// With an argument it is the HIP back end instead, with little patience for a kernel.
#include <unistd.h>

#include <cstdlib>

#include "hwcheck/isolation/isolated_gpu.h"
#include "tests/helpers/simulated_gpu.h"

int main(int argc, char** /*argv*/) {
  using namespace gpusim;
  if (argc > 1) {
    hwcheck::serve([] { return hwcheck::open_hip_gpu(std::chrono::milliseconds(100)); });
    return 0;
  }
  hwcheck::serve([] {
    return std::make_unique<test::SimulatedGpu>([](const Trace& trace, hwcheck::Outcome&) {
      if (trace.about == "fault") throw hwcheck::GpuError("a planted fault");
      if (trace.about == "die") std::_Exit(1);
      while (trace.about == "hang") pause();
    });
  });
}

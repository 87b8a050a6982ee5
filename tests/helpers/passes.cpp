#include "tests/helpers/passes.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <ostream>

namespace gpusim::test {

Report report_of_all_passes(const Trace& trace, RunOptions options) {
  options.seed = 0;
  options.profile = true;
  std::ostream nowhere(nullptr);
  RunOptions logged = options;
  logged.log = &nowhere;  // A log must hear of each access once, so it takes the full pass.
  Report full = run(trace, logged);
  for (const unsigned threads : {1, 3}) {
    options.threads = threads;
    const Report report = run(trace, options);
    EXPECT_EQ(to_json(report), to_json(full)) << "on " << threads << " threads";
    for (const BufferContents& buffer : full.buffers) {
      EXPECT_TRUE(std::ranges::equal(report.buffer(buffer.name).bytes, buffer.bytes))
          << buffer.name << " differs on " << threads << " threads";
    }
  }
  return full;
}

}  // namespace gpusim::test

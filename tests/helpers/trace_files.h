// Traces as files, for tests of what users write.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "gpusim/run.h"
#include "tests/helpers/scratch.h"

namespace gpusim::test {

/// Lines 1 and 2 of a trace.
inline constexpr const char* kTraceHead = "version = 1\narch = \"sm_90a\"\n";
/// Launches the kernel of idle.ptx, which does nothing.
inline constexpr const char* kIdleLaunch = "\n[[launch]]\nmodule = \"idle.ptx\"\nblock = [1]\n";

/// A module with one kernel, `k`. The body starts on line 6, and has %r0-7, %rd0-7 and %p0-1.
std::string module_with(std::string_view parameters, std::string_view body);

/// A .npy file of the given version, with any header and data.
std::string npy_bytes(std::string_view header, std::string_view data, int version = 1);

/// A folder that holds idle.ptx.
class TraceFiles : public testing::Test {
 protected:
  TraceFiles();

  /// Writes kTraceHead and then `rest`, which so starts on line 3, to t.toml.
  std::string write_trace(const std::string& rest) const;
  Report run_trace(const std::string& rest, const RunOptions& options = {}) const;
  /// The message that reading and running the file throws, after "error: " or "unsupported: ".
  std::string refusal_of_file(const std::string& path) const;
  std::string refusal(const std::string& rest) const { return refusal_of_file(write_trace(rest)); }

  Scratch scratch;
};

}  // namespace gpusim::test

// The parts of a text report that other commands show too.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>

#include "gpusim/error.h"
#include "gpusim/report.h"
#include "gpusim/run.h"

namespace gpusim {

/// "error: ..." or "unsupported: ...", as a line.
std::string describe_error(const Error& error);

/// The last line of a report.
std::string summarize(const Report& report);

/// The differing elements side by side, in columns headed `got` and `want`.
std::string describe_mismatch(const Mismatch& mismatch, std::string_view got,
                              std::string_view want);

/// Prints each test's verdict as it comes, and the total at the end.
class TestTally {
 public:
  explicit TestTally(std::ostream& out) : out_(out) {}

  void add(const std::filesystem::path& trace, const TestResult& result);
  /// Prints "N passed, N failed". True if none failed.
  bool finish();

 private:
  std::ostream& out_;
  int passed_ = 0;
  int failed_ = 0;
};

}  // namespace gpusim

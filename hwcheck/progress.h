// The clock of a long run, and its progress on standard error.
#pragma once

#include <chrono>
#include <string_view>

#include "sim/tools/cli/status_line.h"

namespace gpusim::hwcheck {

class Progress {
 public:
  explicit Progress(double seconds) : seconds_(seconds) {}

  double elapsed() const;
  /// The time is up, or the user has pressed Ctrl-C.
  bool is_over() const;

  /// A terminal gets one line that keeps changing, and a log a new one every ten seconds.
  void show(std::string_view status);
  /// Makes room for other output.
  void clear() { line_.clear(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double seconds_;
  double logged_at_ = 0;
  cli::StatusLine line_;
};

/// Makes the first SIGINT or SIGTERM end every Progress, so that results are still written.
void finish_early_on_signals();

}  // namespace gpusim::hwcheck

#include "hwcheck/progress.h"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <iostream>

namespace gpusim::hwcheck {
namespace {

std::atomic<bool> interrupted = false;

void interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

double Progress::elapsed() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Progress::is_over() const { return interrupted || elapsed() >= seconds_; }

void Progress::show(std::string_view status) {
  constexpr double kSecondsBetweenLines = 10;
  if (line_.is_on()) return line_.show(std::string(status));
  if (elapsed() - logged_at_ < kSecondsBetweenLines) return;
  logged_at_ = elapsed();
  std::cerr << fmt::format("{:4.0f} s  {}\n", logged_at_, status);
}

void finish_early_on_signals() {
  std::signal(SIGINT, interrupt);
  std::signal(SIGTERM, interrupt);
}

}  // namespace gpusim::hwcheck

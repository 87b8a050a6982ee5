#include "hwcheck/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>

namespace gpusim::hwcheck {
namespace {

std::atomic<bool> interrupted = false;

bool is_on_terminal() { return isatty(STDERR_FILENO) != 0; }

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
  if (elapsed() - shown_at_ < (is_on_terminal() ? 0.2 : 10)) return;
  shown_at_ = elapsed();
  clear();
  std::cerr << fmt::format("{:4.0f} s  {}{}", shown_at_, status, is_on_terminal() ? "" : "\n");
}

void Progress::clear() const {
  if (shown_at_ > 0 && is_on_terminal()) std::cerr << "\r\x1b[K";
}

void finish_early_on_signals() {
  std::signal(SIGINT, interrupt);
  std::signal(SIGTERM, interrupt);
}

}  // namespace gpusim::hwcheck

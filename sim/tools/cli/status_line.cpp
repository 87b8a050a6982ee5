#include "sim/tools/cli/status_line.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <system_error>
#include <utility>

namespace gpusim::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

/// A line that wrapped could not be erased.
std::string cut_to_terminal(std::string line) {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0) {
    line.resize(std::min<std::size_t>(line.size(), size.ws_col - 1));
  }
  return line;
}

}  // namespace

StatusLine::StatusLine() {
  if (isatty(STDERR_FILENO) == 0) return;
  try {
    painter_ = std::thread([this] { keep_painting(); });
  } catch (const std::system_error&) {  // The work can go on without it.
  }
}

StatusLine::~StatusLine() {
  if (!is_on()) return;
  clear();
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  wake_.notify_one();
  painter_.join();
}

void StatusLine::show(std::string status) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
}

void StatusLine::clear() {
  const std::lock_guard lock(mutex_);
  status_.clear();
  if (std::exchange(is_painted_, false)) std::cerr << kEraseLine;
}

void StatusLine::keep_painting() {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  for (auto pause = 1000ms; !wake_.wait_for(lock, pause, [&] { return is_ending_; });
       pause = 250ms) {
    if (status_.empty()) continue;
    const auto seconds = (std::chrono::steady_clock::now() - start) / 1s;
    std::cerr << kEraseLine + cut_to_terminal(fmt::format("{} s  {}", seconds, status_));
    is_painted_ = true;
  }
}

}  // namespace gpusim::cli

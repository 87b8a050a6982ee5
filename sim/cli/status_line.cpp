#include "sim/cli/status_line.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <iostream>
#include <utility>

namespace gpusim::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

StatusLine::StatusLine(std::function<std::string()> status) {
  if (isatty(STDERR_FILENO) == 0) return;
  painter_ = std::thread([this, status = std::move(status)] { keep_painting(status); });
}

StatusLine::~StatusLine() {
  if (!is_on()) return;
  {
    const std::unique_lock hidden = hide();
    ending_ = true;
  }
  wake_.notify_one();
  painter_.join();
}

std::unique_lock<std::mutex> StatusLine::hide() {
  std::unique_lock lock(mutex_);
  if (std::exchange(shown_, false)) std::cerr << kEraseLine;
  return lock;
}

void StatusLine::keep_painting(const std::function<std::string()>& status) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  for (auto pause = 1000ms; !wake_.wait_for(lock, pause, [&] { return ending_; }); pause = 250ms) {
    std::cerr << fmt::format("{}{} s  {}", kEraseLine,
                             (std::chrono::steady_clock::now() - start) / 1s, status());
    shown_ = true;
  }
}

}  // namespace gpusim::cli

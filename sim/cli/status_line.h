// A line on the terminal that shows how a long run is doing.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace gpusim::cli {

/// Appears after a second, and only if standard error is a terminal. It is gone at the end.
class StatusLine {
 public:
  /// `status` is called from another thread.
  explicit StatusLine(std::function<std::string()> status);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  bool is_on() const { return painter_.joinable(); }
  /// Keeps the line away while the result lives, to make room for other output.
  [[nodiscard]] std::unique_lock<std::mutex> hide();

 private:
  void keep_painting(const std::function<std::string()>& status);

  std::mutex mutex_;
  std::condition_variable wake_;
  bool ending_ = false;
  bool shown_ = false;
  std::thread painter_;
};

}  // namespace gpusim::cli

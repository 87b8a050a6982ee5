// A line on the terminal that shows how a long run is doing.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace gpusim::cli {

/// The seconds so far and a status, on standard error, and only if that is a terminal. It appears
/// after a second and is gone at the end. Any thread may use it.
class StatusLine {
 public:
  StatusLine();
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  bool is_on() const { return painter_.joinable(); }
  void show(std::string status);
  /// Makes room for other output, until the next show().
  void clear();

 private:
  void keep_painting();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::string status_;
  bool is_painted_ = false;
  bool is_ending_ = false;
  std::thread painter_;
};

}  // namespace gpusim::cli

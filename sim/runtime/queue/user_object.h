#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <thread>

#include "sim/runtime/queue/known.h"

namespace gpusim {

/// Something of the program's, which is destroyed once neither the program nor a graph holds it.
class UserObject : public Known<UserObject>, public std::enable_shared_from_this<UserObject> {
 public:
  explicit UserObject(std::function<void()> destroy) : Known(this), destroy_(std::move(destroy)) {}
  /// The program's function may want a lock that the calling thread has, so it gets a thread.
  ~UserObject() {
    std::packaged_task<void()> call(std::move(destroy_));
    const std::future<void> done = call.get_future();
    std::thread(std::move(call)).detach();
    done.wait_for(std::chrono::milliseconds(100));
  }

  // The program's own references.
  void retain(std::uint64_t count) {
    count_ += count;
    self_ = shared_from_this();
  }
  /// False if it has fewer. The caller must hold the object.
  bool release(std::uint64_t count) {
    if (count > count_) return false;
    if ((count_ -= count) == 0) self_ = nullptr;
    return true;
  }

 private:
  std::function<void()> destroy_;
  std::uint64_t count_ = 0;
  std::shared_ptr<UserObject> self_;
};

}  // namespace gpusim

#pragma once

#include <csignal>
#include <exception>
#include <functional>
#include <semaphore>
#include <thread>
#include <utility>

namespace gpusim {

/// Starts a thread that takes none of the signals which are meant for the program.
template <class Body>
std::thread quiet_thread(Body body) {
  sigset_t blocked;
  sigset_t old;
  sigfillset(&blocked);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, own);
  pthread_sigmask(SIG_SETMASK, &blocked, &old);
  std::thread thread(std::move(body));
  pthread_sigmask(SIG_SETMASK, &old, nullptr);
  return thread;
}

/// Runs functions that can stop half way. They have a thread of their own, but it and its caller
/// never run at the same time.
class Coroutine {
 public:
  Coroutine() : thread_(quiet_thread([this] { serve(); })) {}
  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;
  /// No function may be under way.
  ~Coroutine() {
    to_body_.release();
    thread_.join();
  }

  void set(std::function<void()> body) { body_ = std::move(body); }

  /// Runs the function until it yields or ends, and passes on what it throws. True if it has ended.
  bool resume() {
    to_body_.release();
    to_caller_.acquire();
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    return !body_;
  }

  /// For the function, or for a thread that it has started.
  void yield() {
    to_caller_.release();
    to_body_.acquire();
  }

 private:
  void serve() {
    for (to_body_.acquire(); body_; yield()) {
      try {
        body_();
      } catch (...) {
        error_ = std::current_exception();
      }
      body_ = nullptr;
    }
  }

  std::function<void()> body_;
  std::exception_ptr error_;
  std::binary_semaphore to_body_{0};
  std::binary_semaphore to_caller_{0};
  std::thread thread_;
};

}  // namespace gpusim

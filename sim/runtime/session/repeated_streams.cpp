#include "sim/runtime/session/repeated_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "gpusim/error.h"

namespace gpusim::exec {
namespace {

using Chunk = std::array<char, 1 << 16>;

/// Waits for a moment at most.
bool is_ready(int descriptor, short events) {
  constexpr int kMomentInMilliseconds = 5;
  pollfd request{descriptor, events, 0};
  return poll(&request, 1, kMomentInMilliseconds) > 0;
}

}  // namespace

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0)
    throw InputError(std::string("cannot repeat the program: ") + std::strerror(errno));
}

Descriptor::~Descriptor() { close(number_); }

RepeatedInput::RepeatedInput() : position_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {}

void RepeatedInput::stop() {
  feeder_ = {};
  read_end_.reset();
}

int RepeatedInput::start() {
  stop();
  if (position_ >= 0) lseek(STDIN_FILENO, position_, SEEK_SET);
  if (position_ >= 0 || isatty(STDIN_FILENO) != 0 || errno == EBADF) return STDIN_FILENO;
  std::array ends{-1, -1};
  const int read_end =
      read_end_.emplace(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1).number();
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  // Signals are for the thread that waits for the program.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  feeder_ = std::jthread([this, pipe = ends[1]](const std::stop_token& stopping) {
    feed(stopping, Descriptor(pipe).number());
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return read_end;
}

void RepeatedInput::feed(const std::stop_token& stopping, int pipe) {
  Chunk chunk;
  for (std::size_t given = 0; !stopping.stop_requested();) {
    if (given < taken_.size()) {
      if (!is_ready(pipe, POLLOUT)) continue;
      given += std::max<ssize_t>(0, write(pipe, &taken_[given], taken_.size() - given));
    } else if (has_ended_) {
      return;
    } else if (is_ready(STDIN_FILENO, POLLIN)) {
      const ssize_t size = read(STDIN_FILENO, chunk.data(), chunk.size());
      has_ended_ = size == 0 || (size < 0 && errno != EAGAIN);
      if (size > 0) taken_.append(chunk.data(), size);
    }
  }
}

HeldOutput::HeldOutput() : file_(memfd_create("gpusim-output", MFD_CLOEXEC)) {
  fcntl(number(), F_SETFL, O_APPEND);  // The program may be several processes.
}

void HeldOutput::show(int to) const {
  Chunk chunk;
  for (off_t shown = 0;;) {
    const ssize_t size = pread(number(), chunk.data(), chunk.size(), shown);
    const ssize_t written = size > 0 ? write(to, chunk.data(), size) : 0;
    if (written <= 0) return;
    shown += written;
  }
}

}  // namespace gpusim::exec

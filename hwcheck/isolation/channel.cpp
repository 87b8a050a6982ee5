#include "hwcheck/isolation/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

namespace gpusim::hwcheck {

Channel::~Channel() { close(socket_); }

bool Channel::transfer(short direction, const void* data, std::size_t size,
                       Deadline deadline) const {
  constexpr int kNapMilliseconds = 100;
  char* next = static_cast<char*>(const_cast<void*>(data));
  while (size > 0) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    pollfd wanted{.fd = socket_, .events = direction};
    if (poll(&wanted, 1, kNapMilliseconds) <= 0) continue;
    const ssize_t moved = direction == POLLIN
                              ? recv(socket_, next, size, MSG_DONTWAIT)
                              : ::send(socket_, next, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (moved <= 0) return false;
    next += moved;
    size -= moved;
  }
  return true;
}

bool Channel::send(const Message& message, Deadline deadline) const {
  const auto send_size = [&](std::uint64_t size) {
    return transfer(POLLOUT, &size, sizeof size, deadline);
  };
  bool sent = send_size(message.size());
  for (const std::string& part : message) {
    sent = sent && send_size(part.size()) && transfer(POLLOUT, part.data(), part.size(), deadline);
  }
  return sent;
}

std::optional<Message> Channel::receive(Deadline deadline) const {
  std::uint64_t size = 0;
  if (!transfer(POLLIN, &size, sizeof size, deadline)) return std::nullopt;
  Message message(size);
  for (std::string& part : message) {
    if (!transfer(POLLIN, &size, sizeof size, deadline)) return std::nullopt;
    part.resize(size);
    if (!transfer(POLLIN, part.data(), size, deadline)) return std::nullopt;
  }
  return message;
}

}  // namespace gpusim::hwcheck

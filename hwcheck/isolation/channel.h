// Messages between hwcheck and the child process that holds the GPU.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace gpusim::hwcheck {

/// The first part says what the others are.
using Message = std::vector<std::string>;

class Channel {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  /// Owns the socket.
  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// Each fails if the other side has gone, or the deadline passes.
  bool send(const Message& message, Deadline deadline = Deadline::max()) const;
  std::optional<Message> receive(Deadline deadline = Deadline::max()) const;

 private:
  bool transfer(short direction, const void* data, std::size_t size, Deadline deadline) const;

  int socket_;
};

}  // namespace gpusim::hwcheck

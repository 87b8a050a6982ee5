// The standard streams of a program that runs several times, but should seem to run once.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <thread>

namespace gpusim::exec {

class Descriptor {
 public:
  /// Takes over the result of a call that makes a descriptor. Throws InputError if that failed.
  explicit Descriptor(int number);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

/// Gives each run the same standard input. A file is rewound, and a terminal is left alone. A pipe
/// may never end, so it is read only as fast as a run takes it, and kept for the next.
class RepeatedInput {
 public:
  RepeatedInput();
  RepeatedInput(const RepeatedInput&) = delete;
  RepeatedInput& operator=(const RepeatedInput&) = delete;
  ~RepeatedInput() { stop(); }

  /// The descriptor for the next run. It lasts until the next call.
  int start();

 private:
  void stop();
  void feed(const std::stop_token& stopping, int pipe);

  off_t position_;  // Negative if the input cannot be rewound.
  std::string taken_;
  bool has_ended_ = false;
  std::optional<Descriptor> read_end_;
  std::jthread feeder_;
};

/// Keeps what a run prints, in case it turns out to matter.
class HeldOutput {
 public:
  HeldOutput();

  int number() const { return file_.number(); }
  /// Copies all of it to that descriptor.
  void show(int to) const;

 private:
  Descriptor file_;
};

}  // namespace gpusim::exec

// The bytes of global memory that tasks have touched, for as long as the host has not waited for
// them.
//
// A task leaves one *layer* of spans in each allocation, and whatever is not ordered after that
// task is compared with them. A later access of the same chain stands for an earlier one, since
// what is unordered with the earlier is with the later too. So layers merge, and a program that
// never waits keeps no more than its chains have touched.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <unordered_map>

#include "sim/analysis/check/program/spans.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim::check {

class Ledger {
 public:
  struct Layer {
    Milestone newest;
    Spans spans;
  };

  /// `count` rows of `bytes` bytes.
  struct Rows {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t count = 1;
    std::uint64_t pitch = 0;
  };

  /// Bytes that the host must not write yet, and perhaps not read.
  struct Busy {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    bool is_written = false;
  };

  /// The program has more than one stream, so launches may overlap.
  bool has_streams = false;

  /// Gives the task its place. Its `start` and `before` must be set.
  void begin(Task& task);
  void add(const Allocation& allocation, const Task& task, Spans spans);
  /// The layers that `past` does not cover. They are good until the ledger next changes.
  std::vector<const Layer*> rivals(const Allocation& allocation, const Past& past) const;
  /// The allocation is going away.
  void forget(const Allocation& allocation);

  /// Checks and adds one side of a task that is no launch. The rows must ascend.
  std::optional<Finding> transfer(const std::shared_ptr<Task>& task, const Allocation& allocation,
                                  std::span<const Rows> rows, bool writes);

  /// What a thread learns when it reads `word` as `write` left it, with a fence where one is
  /// needed. `device` is the thread's, and none for the host.
  Past heard_from(const Touch& write, std::uint64_t word, std::optional<unsigned> device);
  /// Drops what `past` says about launches that are over, or that have left nothing here.
  void trim(Past& past);

  // The host. All its threads count as one, since any of them may have told another.
  const Past& host() const { return host_; }
  void host_learns(const Past& past) { host_.add(past); }
  /// The host learns what the flags among these bytes have published.
  void host_looks_at(std::uint64_t address, std::uint64_t bytes);
  bool has_unseen_flags(std::uint64_t address, std::uint64_t bytes) const;
  /// Drops what the host knows to be over. No task may be waiting or under way.
  void tidy();
  /// The first access to these bytes that the host is not ordered after, and its address.
  std::optional<std::pair<TouchPtr, std::uint64_t>> host_rival(const Allocation& allocation,
                                                               std::uint64_t address,
                                                               std::uint64_t bytes,
                                                               bool writes) const;
  /// Whether a launch may be waiting for the host to change this byte.
  bool is_polled(const Allocation& allocation, std::uint64_t address) const;
  /// The mapped memory that has become busy since the last call.
  std::vector<Busy> take_news() { return std::exchange(news_, {}); }
  /// Makes news of all the mapped memory that is still busy.
  void repeat_news();

  /// Notes that a launch uses these bytes as a tensor map. True if one has used other bytes there.
  bool map_has_changed(std::uint64_t address, std::span<const std::byte> map);

 private:
  struct Account {
    bool is_mapped = false;
    std::vector<Layer> layers;
  };
  /// A launch's clocks, renumbered for other launches.
  struct Heard {
    SequencePtr source;
    Past past;
  };

  /// Words of mapped memory that a launch has written for the host to poll.
  struct UnseenFlag {
    Busy bytes;
    Milestone writer;
    Past past;

    bool lies_in(std::uint64_t address, std::uint64_t size) const {
      return address < bytes.address + bytes.bytes && bytes.address < address + size;
    }
  };

  Past heard_in(const SequencePtr& sequence, const std::shared_ptr<const Task>& writer);
  void announce(const Spans& spans);
  void list_busy(const Spans& spans);

  std::vector<Epoch> chains_;  // The last number in each.
  std::uint64_t next_serial_ = (kChains >> kLaunchShift) + 1;
  std::unordered_map<std::uint64_t, Account> accounts_;  // By the allocation's address.
  Past host_;
  std::vector<Busy> news_;
  std::vector<UnseenFlag> unseen_flags_;
  std::map<std::uint64_t, std::weak_ptr<const Task>> heard_tasks_;  // By serial number.
  std::array<Heard, 2> latest_heard_;                               // The latest first.
  std::map<std::uint64_t, std::vector<std::byte>> maps_;
};

}  // namespace gpusim::check

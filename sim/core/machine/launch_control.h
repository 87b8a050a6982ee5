// Cluster launch control: a running cluster cancels one that has not started, and does its work.
//
// A run must repeat on any number of threads, so who may cancel whom is settled in advance. The
// clusters are cut into *lots* of neighbours, and each lot is one ticket for the grid's runner:
//
//   | 0 1 2 3 4 | 5 | 6 7 | 8 9 10 11 12 | 13 | ...
//
// Cluster 0 starts, and its requests cancel 4, 3, 2 and 1, and then fail. Should it exit after two
// requests, cluster 1 starts in its place, and may cancel 2.
#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <cstdint>

namespace gpusim {

class Cluster;
struct Op;

/// Five tiles take a double buffer through both parities.
inline constexpr std::uint64_t kLongestLot = 5;

/// The cut of a launch's clusters into lots.
class Lots {
 public:
  /// Each of the first `uncancellable` clusters is a lot of its own.
  Lots(std::uint64_t clusters, std::uint64_t uncancellable);

  std::uint64_t size() const;
  /// The number of the lot's first cluster. For size(), the number of clusters.
  std::uint64_t start(std::uint64_t lot) const;

 private:
  std::uint64_t clusters_;
  std::uint64_t singles_;
  std::array<std::uint64_t, 3> starts_{};  // Within each period after the singles.
  std::uint64_t period_ = 0;
};

/// The 16 bytes that answer a request.
struct Answer {
  static constexpr unsigned kPositionBytes = 8;

  std::uint32_t x = 2;  ///< Of the cancelled cluster's first block. A refusal has this on a GPU.
  std::uint16_t y = 0;
  std::uint16_t z = 0;
  std::uint32_t is_cancelled = 0;
  std::uint32_t unused = 0;
};

/// One cluster's side of it.
class LaunchControl {
 public:
  /// Adds a cluster of the grid to the lot. They come in ascending order.
  void add(std::uint64_t index) { unstarted_.push_back(index); }
  bool has_unstarted() const { return !unstarted_.empty(); }
  /// Takes the lowest cluster from the lot, to be started.
  std::uint64_t take_next();

  /// Once a request has failed, all of the cluster's later ones do.
  Answer request(Cluster& cluster);

  /// A thread of block `rank` has found, with `query`, that an answer is no success.
  void note_query_of_failure(unsigned rank, const Op& query);
  /// The query that has shown the block a failure, or null.
  const Op* seen_failure(unsigned rank) const { return seen_failures_[rank]; }

 private:
  static constexpr unsigned kMaxBlocks = 16;

  boost::container::static_vector<std::uint64_t, kLongestLot> unstarted_;
  bool has_failed_ = false;
  std::array<const Op*, kMaxBlocks> seen_failures_{};
};

}  // namespace gpusim

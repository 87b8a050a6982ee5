// The writes that raced in a launch's first run. A replay compares each read with those that are
// still to come, and so knows that a value is suspect when it is loaded.
#pragma once

#include <array>
#include <boost/container_hash/hash.hpp>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/analysis/check/explain/conflict.h"

namespace gpusim::check {

class LateWrites {
 public:
  static constexpr unsigned kLineWords = 32;

  struct Write {
    Record record;
    LaneMask lanes = 0;  ///< Those that had `known`.
    Knowledge known;
    std::vector<WarpOrder::Met> meetings;
    bool met_forgotten_reads = false;
  };

  /// The times that one warp made the same write, to one line of memory. A warp's knowledge only
  /// grows, so a read need be compared only with the first of them that follows it.
  struct Series {
    std::array<ByteMask, kLineWords> bytes{};
    std::vector<std::uint32_t> writes;
  };

  void add(const Probe& probe, std::uint64_t word, ByteMask bytes, bool met_forgotten_reads);
  bool empty() const { return writes_.empty(); }

  /// Those in the line that holds `word`, oldest first.
  std::span<const Series> around(const Record& read, std::uint64_t word) const;
  /// Null if none of `series` comes after `read`.
  const Write* first_after(const Series& series, const Record& read) const;

 private:
  using Line = std::pair<ClusterId, std::uint64_t>;
  static Line line_of(const Record& record, std::uint64_t word);

  std::vector<Write> writes_;
  std::unordered_map<Line, std::vector<Series>, boost::hash<Line>> lines_;
};

}  // namespace gpusim::check

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace gpusim {

/// A set of addresses, kept as ranges.
class ByteSet {
 public:
  void add(std::uint64_t address, std::uint64_t size);
  void remove(std::uint64_t address, std::uint64_t size);
  /// Makes the bytes at `to` members exactly where those at `from` are in `source`, which may be
  /// this set.
  void copy(std::uint64_t to, const ByteSet& source, std::uint64_t from, std::uint64_t size);

  bool has_any(std::uint64_t address, std::uint64_t size) const;
  bool empty() const { return ends_.empty(); }
  /// The end of each range, by its start. No two touch.
  const std::map<std::uint64_t, std::uint64_t>& ranges() const { return ends_; }

 private:
  using Ends = std::map<std::uint64_t, std::uint64_t>;

  Ends::const_iterator first_ending_after(std::uint64_t address) const;

  Ends ends_;
};

}  // namespace gpusim

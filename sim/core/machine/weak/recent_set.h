#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>

namespace gpusim::weak {

/// Numbers a launch's writes and late loads in the order of execution.
using Serial = std::uint64_t;
/// Only this many of the latest can be out of order. That bounds the cost of each access.
inline constexpr Serial kRecent = 256;

/// A set of serials, which also holds all that are kRecent or more before its latest.
class RecentSet {
 public:
  bool has(Serial serial) const {
    return serial < end_ && (age_of(serial) >= kRecent || bits_[age_of(serial)]);
  }
  void add(Serial serial) {
    extend(serial + 1);
    if (age_of(serial) < kRecent) bits_.set(age_of(serial));
  }
  RecentSet& operator|=(const RecentSet& other) {
    if (other.end_ == 0) return *this;
    extend(other.end_);
    bits_ |= other.bits_ << std::min(end_ - other.end_, kRecent);
    return *this;
  }
  bool is_empty() const { return end_ == 0; }

 private:
  Serial age_of(Serial serial) const { return end_ - 1 - serial; }
  void extend(Serial end) {
    if (end <= end_) return;
    bits_ <<= std::min(end - end_, kRecent);
    end_ = end;
  }

  std::bitset<kRecent> bits_;  // By age.
  Serial end_ = 0;
};

}  // namespace gpusim::weak

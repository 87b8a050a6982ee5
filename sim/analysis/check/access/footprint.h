// The bytes that an access covers, as runs of 32-bit words, worked out once for each shape.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/machine/access.h"

namespace gpusim::check {

inline constexpr unsigned kWordBytes = 4;
using ByteMask = std::uint8_t;  ///< One bit for each byte of a word.
inline constexpr ByteMask kWholeWord = 0xF;

/// Consecutive words, of which the same bytes are covered.
struct Run {
  std::int64_t word = 0;
  std::uint32_t count = 0;
  ByteMask bytes = 0;
};

/// Appends the runs of `bytes` bytes at `offset`, which must not lie before the last run.
void append_runs(std::vector<Run>& runs, std::int64_t offset, std::uint64_t bytes);

/// The offsets that a warp's lanes access, from the word in which the lowest lane starts.
class Shape : public boost::intrusive_ref_counter<Shape, boost::thread_unsafe_counter> {
 public:
  using Offsets = std::array<std::int64_t, kMaxLanes>;

  Shape(LaneMask lanes, std::uint32_t bytes, const Offsets& offsets);

  std::span<const Run> runs() const { return runs_; }  ///< Ascending, and no word twice.
  std::int64_t lowest() const { return lowest_; }
  std::int64_t end() const { return end_; }
  bool lanes_overlap() const { return lanes_overlap_; }
  LaneMask lanes_touching(std::int64_t word, ByteMask bytes) const;
  /// The most words that fall into one bank of shared memory, which serves one at a time.
  unsigned bank_depth() const { return bank_depth_ != 0 ? bank_depth_ : find_bank_depth(); }

  LaneMask lanes() const { return lanes_; }
  std::uint32_t bytes() const { return bytes_; }
  std::int64_t offset(unsigned lane) const { return lowest_ + distances_[lane]; }

 private:
  unsigned find_bank_depth() const;

  LaneMask lanes_;
  std::uint32_t bytes_;
  bool lanes_overlap_ = false;
  bool side_by_side_ = false;  // Each lane's bytes follow those of the lane before it.
  mutable std::uint16_t bank_depth_ = 0;
  std::int64_t lowest_ = 0;
  std::int64_t end_ = 0;
  std::vector<Run> runs_;
  boost::container::small_vector<std::uint32_t, 32> distances_;  // Of each lane, from lowest_.
};

using ShapePtr = boost::intrusive_ptr<const Shape>;

struct Footprint {
  std::uint64_t base = 0;  ///< The generic address of the word that the shape counts from.
  const Shape* shape = nullptr;
};

/// The generic addresses from an access's lowest byte to the end of its highest.
struct Hull {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

Hull hull_of_any(const Access& access, std::uint32_t bytes, unsigned width);

inline Hull hull_of(const Access& access, std::uint32_t bytes, unsigned width) {
  if (access.pattern != 0)
    return {access.base.address, access.base.address + access.extent + bytes};
  const LaneMask others = access.lanes & (access.lanes - 1);
  if (((access.following | access.repeating) ^ others) != 0)
    return hull_of_any(access, bytes, width);
  return {access.base.address + access.offsets[lowest_lane(access.lanes)],
          access.base.address + access.offsets[std::bit_width(access.lanes) - 1] + bytes};
}

/// Caches shapes, because an instruction tends to make the same ones again and again.
class ShapeCache {
 public:
  /// The result is good until the next call. Lane i is at `base + offsets[i]`.
  Footprint footprint(const Op& op, std::uint64_t base, const std::uint32_t* offsets,
                      LaneMask lanes, std::uint32_t bytes, unsigned width);

 private:
  struct Entry {
    alignas(64) std::array<std::uint32_t, kMaxLanes> distances;  // From the lowest lane.
    ShapePtr shape;
    std::uint32_t misalignment = 0;

    bool fits(const std::uint32_t* offsets, LaneMask lanes, std::uint32_t bytes, unsigned width,
              std::uint32_t first_misalignment) const;
  };

  Entry& look_up(const std::uint32_t* offsets, LaneMask lanes, std::uint32_t bytes, unsigned width,
                 std::uint32_t misalignment);

  static constexpr std::size_t kEntries = 1024;

  // Entries are made as they are needed, since most launches are small. The first stays blank.
  std::vector<Entry> entries_{1};
  std::array<std::uint16_t, kEntries> by_hash_{};
  std::array<std::uint16_t, kEntries> latest_{};  // By operation, the entry that it used last.
};

}  // namespace gpusim::check

#include "sim/analysis/check/access/footprint.h"

#include <algorithm>

#include "sim/core/base/simd.h"
#include "sim/core/base/splitmix.h"

namespace gpusim::check {
namespace {

void append_run(std::vector<Run>& runs, Run run) {
  if (!runs.empty() && runs.back().word + runs.back().count > run.word) {
    // The word is in the last run already, so it moves out of that one.
    run.bytes |= runs.back().bytes;
    if (--runs.back().count == 0) runs.pop_back();
  }
  if (!runs.empty() && runs.back().word + runs.back().count == run.word &&
      runs.back().bytes == run.bytes) {
    runs.back().count += run.count;
  } else {
    runs.push_back(run);
  }
}

constexpr unsigned kChunk = 32;

inline bool at_distances(const std::uint32_t* offsets, std::uint32_t origin, unsigned width,
                         const std::uint32_t* distances) {
  std::uint32_t difference = 0;
  for (std::size_t first = 0; first < width; first += kChunk) {
    for (std::size_t lane = 0; lane < kChunk; ++lane) {
      difference |= (offsets[first + lane] - origin) ^ distances[first + lane];
    }
  }
  return difference == 0;
}

inline LaneMask lanes_between(const std::uint32_t* distances, std::size_t width,
                              std::uint32_t first, std::uint32_t beyond_first) {
  LaneMask lanes = 0;
  for (std::size_t chunk = 0; chunk < width; chunk += kChunk) {
    const auto lies_between = [&](std::size_t lane) {
      return distances[chunk + lane] - first <= beyond_first;
    };
    lanes |= lanes_where(lies_between) << chunk;
  }
  return lanes;
}

inline Hull extremes(const std::uint32_t* offsets, unsigned width) {
  std::uint32_t least = ~0U;
  std::uint32_t most = 0;
  for (std::size_t first = 0; first < width; first += kChunk) {
    for (std::size_t lane = 0; lane < kChunk; ++lane) {
      const std::uint32_t offset = offsets[first + lane];
      least = offset < least ? offset : least;
      most = offset > most ? offset : most;
    }
  }
  return {least, most};
}

const auto kExtremes = widest<extremes>();
const auto kAtDistances = widest<at_distances>();
const auto kLanesBetween = widest<lanes_between>();

}  // namespace

void append_runs(std::vector<Run>& runs, std::int64_t offset, std::uint64_t bytes) {
  while (bytes != 0) {
    const unsigned skipped = offset & (kWordBytes - 1);
    const std::uint64_t words = skipped == 0 ? bytes / kWordBytes : 0;
    const std::uint64_t taken =
        words != 0 ? words * kWordBytes : std::min<std::uint64_t>(bytes, kWordBytes - skipped);
    const auto mask =
        static_cast<ByteMask>(words != 0 ? kWholeWord : ((1U << taken) - 1) << skipped);
    append_run(runs,
               {offset >> 2, static_cast<std::uint32_t>(std::max<std::uint64_t>(words, 1)), mask});
    offset += taken;
    bytes -= taken;
  }
}

Hull hull_of_any(const Access& access, std::uint32_t bytes, unsigned width) {
  const Hull offsets = kExtremes(access.offsets.data(), width);
  return {access.base.address + offsets.first, access.base.address + offsets.end + bytes};
}

Shape::Shape(LaneMask lanes, std::uint32_t bytes, const Offsets& offsets)
    : lanes_(lanes), bytes_(bytes), distances_(lanes >> kChunk == 0 ? kChunk : kMaxLanes) {
  Offsets sorted{};
  unsigned count = 0;
  const unsigned first = lowest_lane(lanes);
  side_by_side_ = std::has_single_bit(bytes);
  for (const unsigned lane : EachLane(lanes)) {
    sorted[count++] = offsets[lane];
    side_by_side_ &= offsets[lane] == offsets[first] + std::int64_t{lane - first} * bytes;
  }
  if (!side_by_side_) {
    std::sort(sorted.begin(), sorted.begin() + count);
    runs_.reserve(count);
  }
  lowest_ = end_ = sorted[0];
  for (std::size_t lane = 0; lane < distances_.size(); ++lane)
    distances_[lane] = offsets[lane] - lowest_;
  for (const std::int64_t offset : std::span(sorted).first(count)) {
    lanes_overlap_ |= offset < end_;
    const std::int64_t start = std::max(offset, end_);
    end_ = offset + bytes;
    append_runs(runs_, start, end_ - start);
  }
}

unsigned Shape::find_bank_depth() const {
  std::array<std::uint16_t, 32> depths{};
  for (const Run& run : runs_) {
    for (std::uint64_t done = 0; done < run.count; ++done)
      ++depths[(run.word + done) % depths.size()];
  }
  return bank_depth_ = *std::max_element(depths.begin(), depths.end());
}

LaneMask Shape::lanes_touching(std::int64_t word, ByteMask bytes) const {
  const std::int64_t start = word * kWordBytes + std::countr_zero(bytes);
  const std::int64_t end = word * kWordBytes + std::bit_width(bytes);
  if (side_by_side_) {
    // The lanes that start below `end`, and not at or below `start - bytes_`.
    const auto starting_below = [&](std::int64_t limit) {
      const std::int64_t count = (limit - lowest_ + bytes_ - 1) >> std::countr_zero(bytes_);
      return first_lanes(std::clamp<std::int64_t>(count + lowest_lane(lanes_), 0, kMaxLanes));
    };
    return lanes_ & starting_below(end) & ~starting_below(start - bytes_ + 1);
  }
  if (end <= lowest_ || start >= end_) return 0;
  // From the lowest byte, all distances fit 32 bits.
  const std::int64_t first = std::max<std::int64_t>(start - bytes_ + 1 - lowest_, 0);
  return lanes_ & kLanesBetween(distances_.data(), distances_.size(), first,
                                std::min<std::int64_t>(end - 1 - lowest_, UINT32_MAX) - first);
}

inline bool ShapeCache::Entry::fits(const std::uint32_t* offsets, LaneMask lanes,
                                    std::uint32_t bytes, unsigned width,
                                    std::uint32_t first_misalignment) const {
  const std::uint32_t origin = offsets[lowest_lane(lanes)];
  // Distances wrap at 32 bits, so the shape must also fit here without wrapping.
  return shape && shape->lanes() == lanes && shape->bytes() == bytes &&
         misalignment == first_misalignment && origin + shape->lowest() >= 0 &&
         (origin + shape->end()) >> 32 == 0 &&
         kAtDistances(offsets, origin, width, distances.data());
}

[[gnu::noinline]] ShapeCache::Entry& ShapeCache::look_up(const std::uint32_t* offsets,
                                                         LaneMask lanes, std::uint32_t bytes,
                                                         unsigned width,
                                                         std::uint32_t misalignment) {
  const std::uint32_t origin = offsets[lowest_lane(lanes)];
  alignas(64) std::array<std::uint32_t, kMaxLanes> only_active{};
  std::uint64_t hash = lanes + bytes * kWordBytes + misalignment;
  for (unsigned lane = 0; lane < width; ++lane) {
    only_active[lane] = has_lane(lanes, lane) ? offsets[lane] : origin;
    hash = 33 * hash + (only_active[lane] - origin);
  }
  std::uint16_t& index = by_hash_[splitmix64(hash, 0) % kEntries];
  if (index == 0) {
    index = entries_.size();
    entries_.emplace_back();
  }
  Entry& entry = entries_[index];
  if (entry.fits(only_active.data(), lanes, bytes, width, misalignment)) return entry;
  Shape::Offsets relative{};
  for (unsigned lane = 0; lane < width; ++lane) {
    entry.distances[lane] = only_active[lane] - origin;
    relative[lane] = std::int64_t{only_active[lane]} - origin + misalignment;
  }
  entry.shape = new Shape(lanes, bytes, relative);
  entry.misalignment = misalignment;
  return entry;
}

Footprint ShapeCache::footprint(const Op& op, std::uint64_t base, const std::uint32_t* offsets,
                                LaneMask lanes, std::uint32_t bytes, unsigned width) {
  const std::uint64_t first = base + offsets[lowest_lane(lanes)];
  const std::uint32_t misalignment = first % kWordBytes;
  std::uint16_t& latest = latest_[reinterpret_cast<std::uintptr_t>(&op) / sizeof op % kEntries];
  if (!entries_[latest].fits(offsets, lanes, bytes, width, misalignment)) {
    const Entry& entry = look_up(offsets, lanes, bytes, width, misalignment);
    latest = &entry - entries_.data();
  }
  return {first - misalignment, entries_[latest].shape.get()};
}

}  // namespace gpusim::check

#include "sim/check/footprint.h"

#include <algorithm>

#include "sim/base/simd.h"
#include "sim/base/splitmix.h"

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
using Distances = std::array<std::uint32_t, kMaxLanes>;

constexpr Distances kWeights = [] {
  Distances weights{};
  for (unsigned lane = 0; lane < kMaxLanes; ++lane) weights[lane] = splitmix64(0, lane) | 1;
  return weights;
}();

// Returns a hash of the distances.
inline std::uint32_t measure(const std::uint32_t* __restrict offsets, std::uint32_t origin,
                             unsigned width, std::uint32_t* __restrict distances) {
  std::uint32_t hash = 0;
  for (std::size_t first = 0; first < width; first += kChunk) {
    for (std::size_t lane = first; lane < first + kChunk; ++lane) {
      distances[lane] = offsets[lane] - origin;
      hash += distances[lane] * kWeights[lane];
    }
  }
  return hash;
}

const auto kMeasure = widest<measure>();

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

Shape::Shape(LaneMask lanes, std::uint32_t bytes, const Offsets& offsets)
    : lanes_(lanes),
      bytes_(bytes),
      offsets_(offsets.begin(), offsets.begin() + std::bit_width(lanes)) {
  Offsets sorted{};
  unsigned count = 0;
  for (const unsigned lane : EachLane(lanes)) sorted[count++] = offsets[lane];
  std::sort(sorted.begin(), sorted.begin() + count);
  lowest_ = end_ = sorted[0];
  for (const std::int64_t offset : std::span(sorted).first(count)) {
    lanes_overlap_ |= offset < end_;
    const std::int64_t start = std::max(offset, end_);
    end_ = offset + bytes;
    append_runs(runs_, start, end_ - start);
  }
}

LaneMask Shape::lanes_touching(std::int64_t word, ByteMask bytes) const {
  const std::int64_t start = word * kWordBytes + std::countr_zero(bytes);
  const std::int64_t end = word * kWordBytes + std::bit_width(bytes);
  LaneMask touching = 0;
  for (unsigned lane = 0; lane < offsets_.size(); ++lane) {
    touching |= LaneMask{offsets_[lane] < end && offsets_[lane] + bytes_ > start} << lane;
  }
  return touching & lanes_;
}

Footprint ShapeCache::footprint(std::uint64_t base, const std::uint32_t* offsets, LaneMask lanes,
                                std::uint32_t bytes, unsigned width) {
  const std::uint32_t origin = offsets[lowest_lane(lanes)];
  alignas(64) Distances distances;
  alignas(64) Distances only_active;
  if (lanes != first_lanes(width)) {
    only_active.fill(origin);
    for (const unsigned lane : EachLane(lanes)) only_active[lane] = offsets[lane];
    offsets = only_active.data();
  }
  const std::uint32_t misalignment = (base + origin) % kWordBytes;
  const std::uint64_t hash = kMeasure(offsets, origin, width, distances.data());
  Entry& entry = entries_[splitmix64(hash + lanes, bytes * kWordBytes + misalignment) % kEntries];
  const auto distance_of = [&](unsigned lane) { return std::int64_t{offsets[lane]} - origin; };
  // Distances wrap at 32 bits, so the shape must also fit here without wrapping.
  const bool hit =
      entry.shape && entry.shape->lanes() == lanes && entry.shape->bytes() == bytes &&
      entry.misalignment == misalignment &&
      std::equal(distances.begin(), distances.begin() + width, entry.distances.begin()) &&
      origin + entry.shape->lowest() >= 0 && (origin + entry.shape->end()) >> 32 == 0;
  if (!hit) {
    Shape::Offsets relative;
    for (unsigned lane = 0; lane < width; ++lane) relative[lane] = distance_of(lane) + misalignment;
    entry = {distances, new Shape(lanes, bytes, relative), misalignment};
  }
  return {base + origin - misalignment, entry.shape.get()};
}

}  // namespace gpusim::check

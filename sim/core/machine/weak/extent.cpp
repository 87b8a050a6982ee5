#include "sim/core/machine/weak/extent.h"

#include <algorithm>
#include <cstring>

namespace gpusim::weak {

Extent::Extent(const Access& access, std::uint32_t bytes) : bytes_(bytes) {
  starts_.reserve(lane_count(access.lanes));
  for (const unsigned lane : EachLane(access.lanes)) starts_.push_back(access.host(lane));
  std::sort(starts_.begin(), starts_.end());
  starts_.erase(std::unique(starts_.begin(), starts_.end()), starts_.end());
}

std::size_t Extent::first_beyond(const std::byte* place) const {
  const auto ends_by = [&](const std::byte* start) { return start + bytes_ <= place; };
  return std::partition_point(starts_.begin(), starts_.end(), ends_by) - starts_.begin();
}

bool Extent::overlaps(std::span<const std::byte> range) const {
  const std::size_t piece = first_beyond(range.data());
  return piece < starts_.size() && starts_[piece] < range.data() + range.size();
}

bool Extent::overlaps(const Extent& other) const {
  if (starts_.back() + bytes_ <= other.starts_.front() ||
      other.starts_.back() + other.bytes_ <= starts_.front()) {
    return false;
  }
  return std::any_of(other.starts_.begin(), other.starts_.end(), [&](const std::byte* start) {
    return overlaps({start, other.bytes_});
  });
}

Extent::Contents Extent::read() const {
  Contents contents(starts_.size() * bytes_);
  for (std::size_t i = 0; i < starts_.size(); ++i)
    std::memcpy(&contents[i * bytes_], starts_[i], bytes_);
  return contents;
}

void Extent::write(const Contents& contents) const {
  for (std::size_t i = 0; i < starts_.size(); ++i)
    std::memcpy(starts_[i], &contents[i * bytes_], bytes_);
}

void Extent::undo(const Contents& before, const Contents& after, const std::byte* place,
                  std::span<std::byte> value) const {
  const std::byte* const end = place + value.size();
  for (std::size_t i = first_beyond(place); i < starts_.size() && starts_[i] < end; ++i) {
    const std::byte* const start = starts_[i];
    const std::byte* const first = std::max(place, start);
    const std::size_t size = std::min(end, start + bytes_) - first;
    const std::size_t at = i * bytes_ + (first - start);
    // The bytes differ if the host has written them since.
    if (std::memcmp(&value[first - place], &after[at], size) == 0)
      std::memcpy(&value[first - place], &before[at], size);
  }
}

}  // namespace gpusim::weak

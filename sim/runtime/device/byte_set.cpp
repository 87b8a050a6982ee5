#include "sim/runtime/device/byte_set.h"

#include <algorithm>
#include <iterator>

namespace gpusim {

ByteSet::Ends::const_iterator ByteSet::first_ending_after(std::uint64_t address) const {
  const auto after = ends_.upper_bound(address);
  return after != ends_.begin() && std::prev(after)->second > address ? std::prev(after) : after;
}

void ByteSet::add(std::uint64_t address, std::uint64_t size) {
  if (size == 0) return;
  std::uint64_t end = address + size;
  auto range = first_ending_after(address - (address != 0 ? 1 : 0));
  for (; range != ends_.end() && range->first <= end; range = ends_.erase(range)) {
    address = std::min(address, range->first);
    end = std::max(end, range->second);
  }
  ends_.emplace_hint(range, address, end);
}

void ByteSet::remove(std::uint64_t address, std::uint64_t size) {
  const std::uint64_t end = address + size;
  for (auto range = first_ending_after(address);
       size != 0 && range != ends_.end() && range->first < end;) {
    const auto [first, last] = *range;
    range = ends_.erase(range);
    if (first < address) ends_.emplace(first, address);
    if (last > end) ends_.emplace(end, last);
  }
}

void ByteSet::copy(std::uint64_t to, const ByteSet& source, std::uint64_t from,
                   std::uint64_t size) {
  const Ends found(source.first_ending_after(from), source.ends_.lower_bound(from + size + 1));
  remove(to, size);
  for (const auto& [first, end] : found) {
    const std::uint64_t start = std::max(first, from);
    add(start - from + to, std::min(end, from + size) - start);
  }
}

bool ByteSet::has_any(std::uint64_t address, std::uint64_t size) const {
  const auto range = first_ending_after(address);
  return size != 0 && range != ends_.end() && range->first < address + size;
}

}  // namespace gpusim

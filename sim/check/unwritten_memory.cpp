#include "sim/check/unwritten_memory.h"

#include <algorithm>

#include "sim/base/bytes.h"

namespace gpusim::check {

UnwrittenBytes::UnwrittenBytes(std::uint64_t address, std::uint64_t size, bool unwritten)
    : address_(address), size_(size), words_(unwritten ? size / kWordBytes + 1 : 0, kWholeWord) {}

ByteMask UnwrittenBytes::merged(const ByteMask* words, std::uint32_t count) {
  std::uint64_t eight = 0;
  for (; count >= sizeof eight; count -= sizeof eight, words += sizeof eight) {
    eight |= load_as<std::uint64_t>(reinterpret_cast<const std::byte*>(words));
  }
  for (; count != 0; --count) eight |= *words++;
  for (const unsigned shift : {32, 16, 8}) eight |= eight >> shift;
  return eight;
}

void UnwrittenBytes::clear(std::uint64_t base, std::span<const Run> runs) {
  if (words_.empty()) return;
  ByteMask* origin = words_.data() + (base - address_) / kWordBytes;
  for (const Run& run : runs) {
    std::for_each_n(origin + run.word, run.count,
                    [kept = ~run.bytes](ByteMask& word) { word &= kept; });
  }
}

bool UnwrittenBytes::any(std::uint64_t address, std::uint64_t bytes) const {
  if (words_.empty()) return false;
  if ((address | bytes) % kWordBytes == 0)
    return merged(&words_[(address - address_) / kWordBytes], bytes / kWordBytes) != 0;
  for (std::uint64_t i = 0; i < bytes; ++i) {
    if (at(address + i)) return true;
  }
  return false;
}

void UnwrittenBytes::clear(std::uint64_t address, std::uint64_t bytes) {
  if (words_.empty()) return;
  if ((address | bytes) % kWordBytes == 0) {
    std::fill_n(&words_[(address - address_) / kWordBytes], bytes / kWordBytes, 0);
    return;
  }
  for (std::uint64_t i = 0; i < bytes; ++i) set(address + i, false);
}

bool UnwrittenBytes::at(std::uint64_t address) const {
  return !words_.empty() &&
         (words_[(address - address_) / kWordBytes] >> address % kWordBytes & 1) != 0;
}

void UnwrittenBytes::set(std::uint64_t address, bool unwritten) {
  if (unwritten == at(address)) return;
  words_.resize(size_ / kWordBytes + 1);
  words_[(address - address_) / kWordBytes] ^= 1 << address % kWordBytes;
}

void UnwrittenMemory::cluster_started(const Cluster& cluster) {
  Resident& resident = clusters_[&cluster] = {};
  for (unsigned rank = 0; rank < cluster.size(); ++rank) {
    const std::uint64_t start = kSharedWindow + shared_address(rank, 0);
    // Cooperative groups set up their barriers in the driver's part, one bit at a time.
    resident.shared.emplace_back(start, cluster.launch().shared_end, true)
        .clear(start, cluster.launch().kernel.hardware.shared_start);
  }
}

void UnwrittenMemory::cluster_finished(const Cluster& cluster) {
  clusters_.erase(&cluster);
  latest_cluster_ = nullptr;
}

UnwrittenBytes& UnwrittenMemory::elsewhere(const Warp& warp, unsigned lane, std::uint64_t address) {
  if (in_window(address, kLocalWindow)) {
    const unsigned thread = warp.index_in_cluster() * warp.width() + lane;
    return clusters_.at(&warp.cluster())
        .local.try_emplace(thread, kLocalWindow, warp.stacks().local_size(), true)
        .first->second;
  }
  const Allocation& allocation = *warp.cluster().launch().memory.find(address);
  return allocations_
      .try_emplace(allocation.address, allocation.address, allocation.bytes.size(),
                   !allocation.initialized)
      .first->second;
}

}  // namespace gpusim::check

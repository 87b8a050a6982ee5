#include "sim/analysis/check/values/unwritten_memory.h"

#include <algorithm>

#include "sim/core/base/bytes.h"

namespace gpusim::check {
namespace {

UnwrittenBytes marks_for(const Allocation& allocation, bool unwritten) {
  const std::uint64_t lead = allocation.address % kWordBytes;  // Lent memory may start anywhere.
  return {allocation.address - lead, allocation.bytes.size() + lead, unwritten};
}

}  // namespace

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
  for (; bytes != 0 && address % kWordBytes != 0; --bytes) set(address++, false);
  std::fill_n(&words_[(address - address_) / kWordBytes], bytes / kWordBytes, 0);
  for (std::uint64_t i = bytes - bytes % kWordBytes; i < bytes; ++i) set(address + i, false);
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

void UnwrittenBytes::grow_to(std::uint64_t size) {
  if (size <= size_) return;
  words_.resize(size_ / kWordBytes + 1);
  words_.resize(size / kWordBytes + 1, kWholeWord);
  size_ = size;
}

// Eight bytes at a time, because a kernel's results may well equal fewer bytes of filler.
void UnwrittenBytes::keep_only_filler(const Allocation& allocation) {
  constexpr std::uint64_t kGroup = 8;
  constexpr std::uint64_t kFiller = 0x0101'0101'0101'0101 * std::uint64_t{kUninitializedByte};
  const std::span<const std::byte> bytes = allocation.bytes;
  bool any_left = false;
  for (std::uint64_t at = 0; !words_.empty() && at < bytes.size(); at += kGroup) {
    const std::uint64_t count = std::min(kGroup, bytes.size() - at);
    if (!any(allocation.address + at, count)) continue;
    std::uint64_t group = kFiller;
    std::memcpy(&group, &bytes[std::min(at, bytes.size() - std::min(kGroup, bytes.size()))],
                std::min(kGroup, bytes.size()));
    if (group != kFiller) clear(allocation.address + at, count);
    any_left |= group == kFiller;
  }
  if (!any_left) words_ = std::vector<ByteMask>();
}

UnwrittenBytes& UnwrittenAllocations::of(const Allocation& allocation) {
  const auto [entry, is_new] = allocations_.try_emplace(allocation.address);
  if (is_new) entry->second = marks_for(allocation, !allocation.initialized);
  return entry->second;
}

void UnwrittenAllocations::set_written(const Allocation& allocation) {
  allocations_[allocation.address] = marks_for(allocation, false);
}

bool UnwrittenAllocations::may_have_any(const Allocation& allocation) const {
  const auto found = allocations_.find(allocation.address);
  return found == allocations_.end() ? !allocation.initialized : !found->second.none();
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
    UnwrittenBytes& local = clusters_.at(&warp.cluster())
                                .local.try_emplace(thread, kLocalWindow, 0, true)
                                .first->second;
    local.grow_to(warp.stacks().local_size());  // An alloca may have moved its end.
    return local;
  }
  return allocations_.of(*warp.cluster().launch().memory.find(address));
}

}  // namespace gpusim::check

#include "sim/analysis/check/replay/undo_log.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <span>

#include "sim/core/base/pages.h"

namespace gpusim::check {
namespace {

bool repeats_one_byte(std::span<const std::byte> bytes) {
  return std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

template <std::uint64_t kBytes>
std::span<std::byte> page_at(const Allocation& allocation, std::uint64_t offset) {
  return allocation.bytes.subspan(offset, std::min(kBytes, allocation.bytes.size() - offset));
}

}  // namespace

void UndoLog::select(const Allocation& allocation) {
  latest_ = &allocation;
  saved_ = &allocations_[allocation.address];
  saved_->has_page.resize(allocation.bytes.size() / kPageBytes + 1);
}

void UndoLog::save_page(std::uint64_t page) {
  const std::span<const std::byte> bytes = page_at<kPageBytes>(*latest_, page * kPageBytes);
  saved_->has_page[page] = true;
  Page& saved = saved_->pages.emplace_back(Page{page * kPageBytes, bytes.front()});
  if (!repeats_one_byte(bytes)) saved.bytes.assign(bytes.begin(), bytes.end());
}

GlobalMemory UndoLog::before(const GlobalMemory& memory) const {
  GlobalMemory earlier;
  for (const auto& [address, allocation] : memory.allocations()) {
    Allocation& copy = earlier.insert(allocation);
    const auto saved = allocations_.find(address);
    if (saved == allocations_.end()) continue;
    copy.storage = map_zeroed(allocation.bytes.size());
    if (!copy.storage) throw std::bad_alloc();
    copy.bytes = {static_cast<std::byte*>(copy.storage.get()), allocation.bytes.size()};
    // Pages of zeros are left untouched, because a pool may be larger than the host's memory.
    for (std::uint64_t offset = 0; offset < copy.bytes.size(); offset += kPageBytes) {
      const std::span<const std::byte> now = page_at<kPageBytes>(allocation, offset);
      if (now.front() != std::byte{0} || !repeats_one_byte(now))
        std::copy(now.begin(), now.end(), copy.bytes.begin() + offset);
    }
    for (const Page& page : saved->second.pages) {
      const std::span<std::byte> bytes = page_at<kPageBytes>(copy, page.offset);
      std::fill(bytes.begin(), bytes.end(), page.repeated);
      std::copy(page.bytes.begin(), page.bytes.end(), bytes.begin());
    }
  }
  return earlier;
}

}  // namespace gpusim::check

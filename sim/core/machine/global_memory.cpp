#include "sim/core/machine/global_memory.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <iterator>
#include <utility>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/core/base/pages.h"
#include "sim/core/machine/address.h"

namespace gpusim {
namespace {

constexpr std::uint64_t kMaxAllocation = std::uint64_t{1} << 40;
constexpr std::uint64_t kCloseSpacing = 1 << 20;
constexpr std::size_t kReleasesRemembered = 256;

std::shared_ptr<void> map_unreserved(std::uint64_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  madvise(pages, size, MADV_NOHUGEPAGE);
  return {pages, [size](void* start) { munmap(start, size); }};
}

/// An allocation of zeros, followed by `guard` bytes of host memory that nothing else may use.
Allocation zeroed_allocation(std::string name, std::uint64_t size, std::uint64_t guard,
                             bool is_lazy) {
  std::shared_ptr<void> storage;
  if (size <= kMaxAllocation) {
    storage =
        is_lazy && size > kCloseSpacing ? map_unreserved(size + guard) : map_zeroed(size + guard);
  }
  if (!storage)
    throw InputError(fmt::format("not enough memory for the {} bytes of {}", size, name));
  const std::span bytes(static_cast<std::byte*>(storage.get()), size);
  return {.name = std::move(name), .bytes = bytes, .storage = std::move(storage)};
}

}  // namespace

// The first few thousand allocations lie gigabytes apart. Later ones go into the gaps.
std::uint64_t GlobalMemory::take_address(std::uint64_t size) {
  for (int laps = 0; laps < 2;) {
    const std::uint64_t start = next_address_;
    const std::uint64_t end = start + round_up(size, spacing_) + spacing_;
    const auto after = allocations_.lower_bound(end);
    const std::uint64_t taken = after == allocations_.begin() ? 0 : std::prev(after)->second.end();
    if (end > kEndAddress) {
      ++laps;
      next_address_ = kFirstAddress;
      spacing_ = kCloseSpacing;
    } else if (taken + spacing_ > start) {
      next_address_ = round_up(taken, spacing_) + spacing_;
    } else {
      next_address_ = end;
      return start;
    }
  }
  throw InputError(fmt::format("the device has no room for {} more bytes", size));
}

Allocation& GlobalMemory::allocate(std::string name, std::uint64_t size) {
  return adopt(zeroed_allocation(std::move(name), size, 0, commits_lazily_));
}

Allocation& GlobalMemory::adopt(Allocation allocation) {
  allocation.address = take_address(allocation.bytes.size());
  return insert(std::move(allocation));
}

Allocation& GlobalMemory::allocate_mapped(std::string name, std::uint64_t size) {
  Allocation allocation = zeroed_allocation(std::move(name), size, kCloseSpacing, commits_lazily_);
  allocation.address = reinterpret_cast<std::uintptr_t>(allocation.bytes.data());
  return insert(std::move(allocation));
}

Allocation& GlobalMemory::insert(Allocation allocation) {
  const std::uint64_t address = allocation.address;
  if (allocation.is_mapped()) mapped_.insert(address);
  if (together_) together_->push_back(address);
  Allocation& inserted = allocations_[address] = std::move(allocation);
  guesses_[guess_for(address)] = &inserted;
  return inserted;
}

std::vector<std::uint64_t> GlobalMemory::allocate_together(const std::function<void()>& work) {
  const auto finish = [this] { return *std::exchange(together_, std::nullopt); };
  together_.emplace();
  try {
    work();
  } catch (...) {
    for (const std::uint64_t address : finish()) release(address);
    throw;
  }
  return finish();
}

void GlobalMemory::release(std::uint64_t address) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end()) return;
  Allocation& allocation = found->second;
  // Lent memory is not freed, so it is not listed as released.
  if (allocation.storage) {
    released_.push_front({std::move(allocation.name), address, allocation.bytes.size()});
    if (released_.size() > kReleasesRemembered) released_.pop_back();
  }
  if (guesses_[guess_for(address)] == &allocation) guesses_[guess_for(address)] = nullptr;
  mapped_.erase(address);
  allocations_.erase(found);
}

const Allocation* GlobalMemory::search(std::uint64_t address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return address - allocation.address < allocation.bytes.size() ? &allocation : nullptr;
}

std::vector<const Allocation*> GlobalMemory::overlapping(std::uint64_t address,
                                                         std::uint64_t size) const {
  std::vector<const Allocation*> found;
  const Allocation* first = find(address);
  for (auto entry = allocations_.lower_bound(first != nullptr ? first->address : address);
       size != 0 && entry != allocations_.end() && entry->first < address + size; ++entry) {
    found.push_back(&entry->second);
  }
  return found;
}

const Allocation* GlobalMemory::nearest(std::uint64_t address) const {
  const auto after = allocations_.upper_bound(address);
  const Allocation* best = nullptr;
  std::uint64_t reach = kWindowBytes / 2;
  if (after != allocations_.end() && after->first - address <= reach) {
    best = &after->second;
    reach = after->first - address;
  }
  if (after == allocations_.begin()) return best;
  const Allocation& before = std::prev(after)->second;
  return address - before.address < before.bytes.size() + reach ? &before : best;
}

const std::string* GlobalMemory::released_at(std::uint64_t address) const {
  if (find(address) != nullptr) return nullptr;  // It has been given out again.
  for (const Released& released : released_) {
    if (address - released.address < released.size) return &released.name;
  }
  return nullptr;
}

}  // namespace gpusim

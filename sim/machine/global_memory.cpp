#include "sim/machine/global_memory.h"

#include <fmt/format.h>

#include <iterator>
#include <utility>

#include "gpusim/error.h"
#include "sim/base/bytes.h"
#include "sim/base/pages.h"
#include "sim/machine/address.h"

namespace gpusim {
namespace {

constexpr std::uint64_t kMaxAllocation = std::uint64_t{1} << 40;

}  // namespace

Allocation& GlobalMemory::allocate(std::string name, std::uint64_t size) {
  std::shared_ptr<void> storage = size <= kMaxAllocation ? map_zeroed(size) : nullptr;
  if (!storage)
    throw InputError(fmt::format("not enough memory for the {} bytes of {}", size, name));
  Allocation& allocation = allocations_[next_address_];
  allocation.name = std::move(name);
  allocation.address = next_address_;
  allocation.bytes = {static_cast<std::byte*>(storage.get()), size};
  allocation.storage = std::move(storage);
  next_address_ += round_up(size, kWindowBytes) + kWindowBytes;
  return allocation;
}

void GlobalMemory::release(std::uint64_t address) { allocations_.erase(address); }

const Allocation* GlobalMemory::find(std::uint64_t address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return address - allocation.address < allocation.bytes.size() ? &allocation : nullptr;
}

const Allocation* GlobalMemory::nearest(std::uint64_t address) const {
  constexpr std::uint64_t kReach = kWindowBytes / 2;
  const auto after = allocations_.upper_bound(address + kReach);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return address < allocation.address + allocation.bytes.size() + kReach ? &allocation : nullptr;
}

}  // namespace gpusim

#include "sim/runtime/queue/graph_memory.h"

#include <algorithm>

namespace gpusim {
namespace {

/// Between allocations, so that an overrun does not land in a neighbour.
constexpr std::uint64_t kGraphMemoryGap = 64 << 20;
constexpr std::uint64_t kFootprintStep = 32 << 20;

}  // namespace

bool GraphAllocation::add_free(std::uint64_t graph) {
  if (graph == own_graph ? !freeing_graphs.empty() : freeing_graphs.contains(own_graph))
    return false;
  return freeing_graphs.insert(graph).second;
}

// An address is used again only after all the others, so that a stale pointer stays wrong.
std::shared_ptr<GraphAllocation> GraphMemory::reserve(std::string name, std::uint64_t size) {
  const auto end_of = [](std::uint64_t start, std::uint64_t bytes) {
    return start + round_up(bytes, kGraphMemoryGap) + kGraphMemoryGap;
  };
  for (int laps = 0; laps < 2;) {
    const std::uint64_t start = next_address_;
    const std::uint64_t end = end_of(start, size);
    const auto next = reserved_.lower_bound(start);
    if (end > GlobalMemory::kFirstAddress) {
      ++laps;
      next_address_ = kFirstAddress;
    } else if (next == reserved_.end() || next->first >= end) {
      next_address_ = end;
      return reserved_[start] =
                 std::make_shared<GraphAllocation>(GraphAllocation{std::move(name), start, size});
    } else if (next->second.use_count() == 1 && device_.memory().find(next->first) == nullptr) {
      reserved_.erase(next);
    } else {
      next_address_ = end_of(next->first, next->second->size);
    }
  }
  return nullptr;
}

std::shared_ptr<GraphAllocation> GraphMemory::find(std::uint64_t address) const {
  const auto after = reserved_.upper_bound(address);
  if (after == reserved_.begin()) return nullptr;
  const std::shared_ptr<GraphAllocation>& allocation = std::prev(after)->second;
  return address - allocation->address < allocation->size ? allocation : nullptr;
}

void GraphMemory::provide(const GraphAllocation& allocation, GpuSet reachable_from) {
  device_.allocate_at(allocation.name, allocation.address, allocation.size);
  device_.place(allocation.address, allocation.device, reachable_from);
  Footprint& bytes = footprints_[allocation.device];
  bytes.now = std::max(bytes.now, bytes_in_use(allocation.device));
  bytes.most_used = std::max(bytes.most_used, bytes.now);
  bytes.most_reserved = std::max(bytes.most_reserved, bytes.now);
}

std::uint64_t GraphMemory::bytes_in_use(unsigned device) const {
  const auto& all = device_.memory().allocations();
  std::uint64_t bytes = 0;
  for (auto each = all.lower_bound(kFirstAddress);
       each != all.end() && each->first < GlobalMemory::kFirstAddress; ++each) {
    if (each->second.device == device) bytes += each->second.bytes.size();
  }
  return round_up(bytes, kFootprintStep);
}

}  // namespace gpusim

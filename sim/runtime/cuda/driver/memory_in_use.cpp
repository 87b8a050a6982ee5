// The memory of copies, memsets and flags, which may be freed before they run.
#include <fmt/format.h>

#include "sim/runtime/cuda/driver/graphs.h"
#include "sim/runtime/queue/host_call.h"

namespace gpusim::cuda {

std::optional<MemoryInUse> memory_in_use(Driver& driver, Address address, bool for_node) {
  if (is_in_heap(address)) {
    driver.remark("a copy or memset was refused: only kernels may use a block from their malloc");
    throw Refusal{kInvalidValue};
  }
  if (const Allocation* found = driver.device.memory().find(address))
    return MemoryInUse{found->address, found->end(), found->name, found->device,
                       kind_at(driver, address)};
  if (address < GraphMemory::kFirstAddress || address >= GlobalMemory::kEndAddress) return {};
  const std::shared_ptr<GraphAllocation> later = driver.graph_memory.find(address);
  if (later && (for_node || driver.memory.contains(later->address)))
    return MemoryInUse{later->address, later->address + later->size, later->name, later->device};
  if (const FreedMemory::Entry* freed = driver.freed.find(address)) {
    driver.remark(fmt::format("a copy or memset was refused: {} {}{}", freed->name,
                              freed->was_allocated ? "was freed" : "awaits the node that was added",
                              freed->call ? " at " + place_of_call(freed->call()) : ""));
  }
  throw Refusal{kInvalidValue};
}

MemoryInUse mapped_in_use(const Driver& driver, Address address, bool writes) {
  const std::uint64_t bytes = driver.address_space.copyable_bytes(address, writes);
  if (bytes == 0) {
    driver.remark(
        fmt::format("a copy or memset was refused: address {:#x} is not mapped to one "
                    "GPU's memory, with access from cuMemSetAccess",
                    address));
    throw Refusal{kInvalidValue};
  }
  return {address, address + bytes, fmt::format("the mapped memory from {:#x} on", address),
          driver.address_space.range_at(address)->second.backing->device};
}

bool is_still_there(Driver& driver, const Task& task, const MemoryInUse& memory, bool writes) {
  if (driver.address_space.copyable_bytes(memory.address, writes) >= memory.end - memory.address)
    return true;
  // The host's addresses are used again. Only registered memory is then the same as before. A
  // tensor goes by the name that it had in its latest launch.
  const Allocation* found = driver.device.memory().find(memory.address);
  if (found != nullptr && found->end() >= memory.end &&
      (found->name == memory.name || driver.scripts.memory.is_tensor(memory.address) ||
       (memory.kind == MemoryKind::kRegistered && !found->storage))) {
    return true;
  }
  driver.report({driver.freed.describe_use(task.about, memory.address, memory.name, writes)});
  driver.set_fault(task.about.device, kIllegalAddress);
  return false;
}

}  // namespace gpusim::cuda

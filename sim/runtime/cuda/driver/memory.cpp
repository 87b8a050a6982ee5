// Device, managed, pinned and registered memory.
#include <fmt/core.h>

#include "sim/core/base/bytes.h"
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

constexpr std::size_t kPitchUnit = 512;
constexpr unsigned kHostFlags = 0x7;
constexpr unsigned kRegisterReadOnly = 0x8;
constexpr unsigned kRegisterFlags = 0xF;
constexpr unsigned kAttachGlobal = 1;
constexpr unsigned kAttachHost = 2;

std::size_t free_bytes(const Gpu& gpu) { return kDeviceBytes - gpu.bytes_used; }

Address allocate(Driver& driver, MemoryKind kind, std::size_t size, unsigned flags = 0,
                 Pool* pool = nullptr) {
  const bool is_elsewhere = pool != nullptr && pool->device != driver.context().device;
  const Context& context = is_elsewhere ? *driver.gpus[pool->device].primary : driver.context();
  require(size != 0);
  refuse_if_unsafe(driver);
  require(pool == nullptr || size <= pool->most_bytes - pool->bytes_used, kOutOfMemory);
  const Address address = allocate_bytes(driver, context.device, kind, size);
  if (pool != nullptr) pool->add(size);
  place_memory(driver, address, driver.memory[address] = {kind, size, flags, &context, pool});
  return address;
}

OwnedMemory disown(Driver& driver, Address address) {
  const OwnedMemory memory = driver.memory.extract(address).mapped();
  if (memory.kind == MemoryKind::kDevice)
    driver.gpus[memory.context->device].bytes_used -= memory.size;
  if (memory.pool != nullptr) memory.pool->bytes_used -= memory.size;
  return memory;
}

void release(Driver& driver, Address address, const OwnedMemory& memory,
             std::function<Site()> call) {
  // A graph's memory is missing if its node has not run.
  if (driver.device.memory().find(address) == nullptr) return;
  note_free(driver, address, std::move(call));
  HostWatch::forget(address, memory.size);
  if (memory.kind != MemoryKind::kRegistered) return driver.device.free(address);
  driver.device.unwrap({static_cast<std::byte*>(pointer_to(address)), memory.size});
}

bool starts_memory(const Driver& driver, Address address, MemoryKind kind) {
  const auto found = driver.memory.find(address);
  return found != driver.memory.end() && found->second.kind == kind;
}

bool is_freeable(const Driver& driver, Address address) {
  return starts_memory(driver, address, MemoryKind::kDevice) ||
         starts_memory(driver, address, MemoryKind::kManaged);
}

// The memory is taken from every GPU that reaches it.
void free_when_idle(Driver& driver, Address address) {
  refuse_if_unsafe(driver);
  wait_for_gpus(driver, driver.device.memory().allocations().at(address).reachable_from);
  // That may have ended in a fault, which only the GPU's own contexts learn of.
  driver.synchronize({});
  const Result fault = driver.gpus[driver.current_device()].fault;
  require(fault == kSuccess, fault);
  require(driver.memory.contains(address));  // Another thread may have freed it meanwhile.
  release(driver, address, disown(driver, address), driver.job(TaskKind::kFree).about.call);
}

/// To the other tasks, a stream-ordered allocation or free writes all its bytes.
Job claim(Driver& driver, Job job, Address address, std::size_t size) {
  job.run = [&driver, rows = check::Ledger::Rows{address, size}](const TaskPtr& task) {
    driver.queue.touch(task, {&rows, 1}, true);
  };
  return job;
}

/// None unless the stream is capturing.
std::optional<Address> capture_allocation(Driver& driver, Handle stream, const Pool& pool,
                                          std::size_t size) {
  const auto place = [](unsigned gpu) {
    return Location{Location::kOnDevice, static_cast<int>(gpu)};
  };
  std::vector<AccessGrant> grants;
  for (const unsigned gpu : EachLane(pool.reachable_from & ~gpu_bit(pool.device)))
    grants.push_back({place(gpu), AccessGrant::kReadWrite});
  NodeParameters node(
      NodeType::kAllocation,
      AllocationNode{
          {{MemoryRequest::kPinned, 0, place(pool.device)}}, grants.data(), grants.size(), size});
  if (!capture_node(driver, stream, node)) return std::nullopt;
  return node.as<AllocationNode>().address;
}

Result allocate_in_stream(Address* address, std::size_t size, std::optional<Handle> pool,
                          Handle stream) {
  return in_context([&](Driver& driver) {
    require(address != nullptr);
    Pool* source =
        pool ? &pool_at(driver, *pool) : driver.gpus[stream_at(driver, stream).order.device].pool;
    if (size == 0) {
      *address = 0;
    } else if (const auto captured = capture_allocation(driver, stream, *source, size)) {
      *address = *captured;
    } else {
      *address = allocate(driver, MemoryKind::kDevice, size, 0, source);
      driver.submit(stream, claim(driver, driver.job(TaskKind::kAllocation), *address, size));
    }
  });
}

}  // namespace

Job free_job(Driver& driver, Job job, Address address) {
  const OwnedMemory memory = disown(driver, address);
  job = claim(driver, std::move(job), address, memory.size);
  job.run = [&driver, address, memory, claim = std::move(job.run)](const TaskPtr& task) {
    claim(task);
    release(driver, address, memory, task->about.call);
  };
  return job;
}

void note_free(Driver& driver, Address address, std::function<Site()> call) {
  if (const Allocation* allocation = driver.device.memory().find(address))
    driver.freed.note(allocation->name, address, allocation->end() - address, std::move(call));
}

Address allocate_bytes(Driver& driver, unsigned gpu, MemoryKind kind, std::size_t size) {
  require(size != 0);
  require(size <= free_bytes(driver.gpus[gpu]), kOutOfMemory);
  const std::string name = fmt::format("{}allocation {}",
                                       kind == MemoryKind::kManaged  ? "managed "
                                       : kind == MemoryKind::kPinned ? "pinned "
                                                                     : "",
                                       ++driver.allocations_made);
  Address address = 0;
  try {
    address = kind == MemoryKind::kDevice
                  ? driver.device.allocate(name, size, Contents::kFiller).address
                  : driver.device.allocate_mapped(name, size).address;
  } catch (const InputError& error) {
    driver.remark("this machine has " + error.cause());
    throw Refusal{kOutOfMemory};
  }
  if (kind == MemoryKind::kDevice) driver.gpus[gpu].bytes_used += size;
  return address;
}

void place_memory(Driver& driver, Address address, const OwnedMemory& memory) {
  if (memory.kind != MemoryKind::kDevice || driver.device.memory().find(address) == nullptr) return;
  driver.device.place(
      address, memory.context->device,
      memory.pool != nullptr ? memory.pool->reachable_from : reach_of(driver, *memory.context));
}

void release_memory_of(Driver& driver, const Context& context) {
  const auto call = driver.job(TaskKind::kFree).about.call;
  for (const auto& [address, memory] : std::map(driver.memory)) {
    if (memory.context == &context) release(driver, address, disown(driver, address), call);
  }
}

extern "C" {

Result cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return in_context([&](Driver& driver) {
    offer(free, free_bytes(driver.gpus[driver.current_device()]));
    offer(total, kDeviceBytes);
  });
}

Result cuMemAlloc_v2(Address* address, std::size_t size) {
  return in_context([&](Driver& driver) {
    require(address != nullptr);
    *address = allocate(driver, MemoryKind::kDevice, size);
  });
}

Result cuMemAllocPitch_v2(Address* address, std::size_t* pitch, std::size_t width,
                          std::size_t height, unsigned element) {
  if (pitch == nullptr || (element != 4 && element != 8 && element != 16)) return kInvalidValue;
  if (width > kDeviceBytes || (width != 0 && height > kDeviceBytes / width)) return kOutOfMemory;
  *pitch = round_up(width, kPitchUnit);
  return cuMemAlloc_v2(address, *pitch * height);
}

Result cuMemAllocAsync(Address* address, std::size_t size, Handle stream) {
  return allocate_in_stream(address, size, std::nullopt, stream);
}

Result cuMemAllocFromPoolAsync(Address* address, std::size_t size, Handle pool, Handle stream) {
  return allocate_in_stream(address, size, pool, stream);
}

Result cuMemAllocManaged(Address* address, std::size_t size, unsigned flags) {
  return in_context([&](Driver& driver) {
    require(address != nullptr && (flags == kAttachGlobal || flags == kAttachHost));
    *address = allocate(driver, MemoryKind::kManaged, size);
  });
}

Result cuMemHostAlloc(void** pointer, std::size_t size, unsigned flags) {
  return in_context([&](Driver& driver) {
    require(pointer != nullptr && flags <= kHostFlags);
    *pointer = size == 0 ? nullptr : pointer_to(allocate(driver, MemoryKind::kPinned, size, flags));
  });
}

Result cuMemAllocHost_v2(void** pointer, std::size_t size) {
  return cuMemHostAlloc(pointer, size, 0);
}

Result cuMemFree_v2(Address address) {
  return in_context([&](Driver& driver) {
    refuse_if_unsafe(driver);
    if (address == 0) return;
    require(is_freeable(driver, address));
    if (driver.memory.at(address).pool == nullptr) return free_when_idle(driver, address);
    gpusim::Stream at_once{.device = driver.current_device()};
    driver.synchronize(
        {driver.queue.submit(at_once, free_job(driver, driver.job(TaskKind::kFree), address))});
  });
}

Result cuMemFreeAsync(Address address, Handle stream) {
  return in_context([&](Driver& driver) {
    if (address == 0 || capture_node(driver, stream, NodeType::kFree, address)) return;
    refuse_if_unsafe(driver);
    require(is_freeable(driver, address));
    driver.submit(stream, free_job(driver, driver.job(TaskKind::kFree), address));
  });
}

Result cuMemFreeHost(void* pointer) {
  return in_context([&](Driver& driver) {
    if (pointer == nullptr) return;
    require(starts_memory(driver, address_of(pointer), MemoryKind::kPinned));
    free_when_idle(driver, address_of(pointer));
  });
}

Result cuMemHostRegister_v2(void* pointer, std::size_t size, unsigned flags) {
  return in_context([&](Driver& driver) {
    const Address start = address_of(pointer);
    require(pointer != nullptr && start + size > start && flags <= kRegisterFlags);
    refuse_if_unsafe(driver);
    for (const auto& [address, allocation] : driver.device.memory().allocations()) {
      require(address >= start + size || allocation.end() <= start,
              allocation.storage ? kInvalidValue : kAlreadyRegistered);
    }
    driver.device.wrap(fmt::format("registered allocation {}", ++driver.allocations_made),
                       {static_cast<std::byte*>(pointer), size},
                       (flags & kRegisterReadOnly) != 0 ? Contents::kConstant : Contents::kWritten);
    driver.memory[start] = {MemoryKind::kRegistered, size, flags, &driver.context()};
  });
}

Result cuMemHostUnregister(void* pointer) {
  return in_context([&](Driver& driver) {
    require(starts_memory(driver, address_of(pointer), MemoryKind::kRegistered), kNotRegistered);
    free_when_idle(driver, address_of(pointer));
  });
}
}

}  // namespace gpusim::cuda

// Nodes that allocate and free. From a launch's submission until a free's, the program owns their
// memory as it does any that is stream-ordered.
#include <fmt/format.h>

#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

enum GraphMemoryAttribute { kGraphsUse, kGraphsUsedAtMost, kGraphsReserve, kGraphsReservedAtMost };

/// A hidden pool says which GPUs reach the memory.
Pool& pool_for(Driver& driver, const AllocationNode& request) {
  const MemoryRequest& wanted = request.pool.request;
  require(wanted.type == MemoryRequest::kPinned && wanted.handle_types == 0);
  const unsigned gpu = device_at(driver, wanted.location);
  GpuSet reach = gpu_bit(gpu);
  for (const AccessGrant& grant : std::span(request.grants, request.grant_count)) {
    if (grant.rights != AccessGrant::kNone) reach |= gpu_bit(device_at(driver, grant.location));
  }
  return driver.graph_pools.try_emplace({gpu, reach}, Pool{gpu, reach}).first->second;
}

}  // namespace

NodeWork allocation_work(Driver& driver, const Graph& graph, AllocationNode& request) {
  Pool& pool = pool_for(driver, request);
  require(request.size != 0);
  require(request.size <= kDeviceBytes, kOutOfMemory);
  const std::shared_ptr<GraphAllocation> memory = driver.graph_memory.reserve(
      fmt::format("allocation {}", ++driver.allocations_made), request.size);
  require(memory != nullptr, kOutOfMemory);
  memory->own_graph = graph.id();
  memory->device = pool.device;
  request.address = memory->address;

  Job job = driver.job(TaskKind::kAllocation);
  driver.freed.note(memory->name, memory->address, memory->size, job.about.call, false);
  job.run = [&driver, memory, reach = pool.reachable_from](const TaskPtr& task) {
    driver.graph_memory.provide(*memory, reach);
    const check::Ledger::Rows all{memory->address, memory->size};
    driver.queue.touch(task, {&all, 1}, true);
  };
  const auto jobs = [&driver, &pool, memory, job] {
    Gpu& gpu = driver.gpus[pool.device];
    gpu.bytes_used += memory->size;
    pool.add(memory->size);
    driver.memory[memory->address] = {MemoryKind::kDevice, memory->size, 0, gpu.primary, &pool};
    return std::vector{job};
  };
  return {.jobs = jobs, .memory = memory};
}

NodeWork free_work(Driver& driver, const Graph& graph, Address address) {
  const std::shared_ptr<GraphAllocation> memory = driver.graph_memory.find(address);
  require(memory && memory->address == address && memory->add_free(graph.id()));
  const auto jobs = [&driver, address, job = driver.job(TaskKind::kFree)] {
    return std::vector{free_job(driver, job, address)};
  };
  return {.jobs = jobs, .memory = memory};
}

std::vector<Job> prepare_graph_memory(Driver& driver, const Executable& executable,
                                      bool frees_first) {
  std::map<Address, bool> is_there;
  std::vector<Address> left_over;
  std::map<unsigned, std::int64_t> more_bytes;  // By GPU.
  for (const NodeWork* work : executable.memory_work()) {
    const GraphAllocation& memory = *work->memory;
    const bool allocates = work->kind == NodeWork::Kind::kAllocation;
    const bool was_there = std::exchange(
        is_there.try_emplace(memory.address, driver.memory.contains(memory.address)).first->second,
        allocates);
    if (allocates && was_there && frees_first) {
      left_over.push_back(memory.address);
      continue;
    }
    if (allocates == was_there) {
      driver.remark(fmt::format("a graph's launch was refused: it {} {}, which {}",
                                allocates ? "allocates" : "frees", memory.name,
                                allocates ? "has not been freed" : "is not allocated"));
      throw Refusal{kInvalidValue};
    }
    const auto size = static_cast<std::int64_t>(memory.size);
    const std::int64_t more = more_bytes[memory.device] += allocates ? size : -size;
    require(driver.gpus[memory.device].bytes_used + more <= kDeviceBytes, kOutOfMemory);
  }
  std::vector<Job> frees;
  frees.reserve(left_over.size());
  for (const Address address : left_over)
    frees.push_back(free_job(driver, driver.job(TaskKind::kFree), address));
  return frees;
}

extern "C" {

Result cuDeviceGraphMemTrim(int device) {
  return about_device(device, [&](Driver& driver) { driver.graph_memory.trim(device); });
}

Result cuDeviceGetGraphMemAttribute(int device, int attribute, std::uint64_t* value) {
  return about_device(device, [&](Driver& driver) {
    require(attribute >= kGraphsUse && attribute <= kGraphsReservedAtMost);
    const GraphMemory::Footprint& bytes = driver.graph_memory.footprint(device);
    given(value) = attribute == kGraphsUsedAtMost       ? bytes.most_used
                   : attribute == kGraphsReservedAtMost ? bytes.most_reserved
                                                        : bytes.now;
  });
}

Result cuDeviceSetGraphMemAttribute(int device, int attribute, const std::uint64_t* value) {
  return about_device(device, [&](Driver& driver) {
    require((attribute == kGraphsUsedAtMost || attribute == kGraphsReservedAtMost) &&
            given(value) == 0);
    GraphMemory::Footprint& bytes = driver.graph_memory.footprint(device);
    (attribute == kGraphsUsedAtMost ? bytes.most_used : bytes.most_reserved) = bytes.now;
  });
}
}

}  // namespace gpusim::cuda

// Flags that streams write and wait for.
#include "sim/runtime/queue/stream_values.h"

#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

ValueOperation operation_for(const ValueRequest& request) {
  using enum ValueRequest::Kind;
  constexpr unsigned kFlushesRemoteWrites = 1U << 30;
  constexpr unsigned kLastComparison = 3;
  constexpr unsigned kWithoutBarrier = 1;
  const bool waits = request.kind == kWait32 || request.kind == kWait64;
  const bool is_narrow = request.kind == kWait32 || request.kind == kWrite32;
  const unsigned comparison = request.flags & ~kFlushesRemoteWrites;
  const ValueOperation operation{
      waits ? static_cast<ValueOperation::Kind>(comparison) : ValueOperation::Kind::kWrite,
      request.address, is_narrow ? 4U : 8U,
      is_narrow ? static_cast<std::uint32_t>(request.value) : request.value};
  require(waits ? comparison <= kLastComparison : request.flags <= kWithoutBarrier);
  require(operation.address % operation.size == 0);
  return operation;
}

std::vector<Job> value_jobs(Driver& driver, std::span<const ValueRequest> requests, bool for_node) {
  std::vector<Job> jobs;
  for (const ValueRequest& request : requests) {
    require(request.kind >= ValueRequest::kWait32 && request.kind <= ValueRequest::kBarrier);
    if (request.kind == ValueRequest::kFlush || request.kind == ValueRequest::kBarrier) continue;
    const ValueOperation operation = operation_for(request);
    const std::optional<MemoryInUse> memory = memory_in_use(driver, operation.address, for_node);
    if (!memory || operation.address + operation.size > memory->end) throw Refusal{kInvalidValue};
    const bool writes = operation.kind == ValueOperation::Kind::kWrite;
    Job& job = jobs.emplace_back(driver.job(TaskKind::kValue));
    job.may_pause = !writes;
    job.run = [&driver, operation, writes, memory = *memory](const TaskPtr& task) {
      if (!is_still_there(driver, *task, memory, writes)) return;
      if (auto deadlock = run_value_operation(driver.device, driver.queue, task, operation)) {
        driver.report({std::move(*deadlock)});
        driver.set_fault(task->about.device, kLaunchTimeout);
      }
    };
  }
  return jobs;
}

}  // namespace

NodeWork values_work(Driver& driver, std::span<const ValueRequest> requests) {
  return NodeWork::repeating(value_jobs(driver, requests, true));
}

extern "C" {

Result cuStreamBatchMemOp_v2(Handle stream, unsigned count, const ValueRequest* requests,
                             unsigned flags) {
  return in_context([&](Driver& driver) {
    require((requests != nullptr || count == 0) && flags == 0);
    if (capture_node(driver, stream, NodeType::kValues,
                     ValuesNode{&driver.context(), count, requests})) {
      return;
    }
    for (Job& job : value_jobs(driver, {requests, count}, false))
      driver.submit(stream, std::move(job));
  });
}

Result cuStreamBatchMemOp(Handle stream, unsigned count, const ValueRequest* requests,
                          unsigned flags) {
  return cuStreamBatchMemOp_v2(stream, count, requests, flags);
}

// Both revisions of one call, which are the same.
#define GPUSIM_VALUE_CALLS(VERB, BITS)                                                          \
  Result cuStream##VERB##Value##BITS##_v2(Handle stream, Address address,                       \
                                          std::uint##BITS##_t value, unsigned flags) {          \
    const ValueRequest request{ValueRequest::k##VERB##BITS, address, value, flags};             \
    return cuStreamBatchMemOp_v2(stream, 1, &request, 0);                                       \
  }                                                                                             \
  Result cuStream##VERB##Value##BITS(Handle stream, Address address, std::uint##BITS##_t value, \
                                     unsigned flags) {                                          \
    return cuStream##VERB##Value##BITS##_v2(stream, address, value, flags);                     \
  }
GPUSIM_VALUE_CALLS(Wait, 32)
GPUSIM_VALUE_CALLS(Wait, 64)
GPUSIM_VALUE_CALLS(Write, 32)
GPUSIM_VALUE_CALLS(Write, 64)
#undef GPUSIM_VALUE_CALLS
}

}  // namespace gpusim::cuda

// What the driver's files for graphs and captures do for each other, and for those that make jobs.
#pragma once

#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {

using NodeAttributes = std::map<LaunchAttribute::Id, AttributeValue>;

// ---- Handles. Each refuses one that is none. ----

Graph& graph_at(Handle graph);
GraphNode& node_at(Handle node);
ExecutableGraph& executable_at(const Driver& driver, Handle executable);
/// The executable graph's own node for one of the graph that it was made from.
GraphNode& node_in(const Driver& driver, Handle executable, Handle node);
/// `data` may be null.
std::vector<Edge> edges_from(const Handle* nodes, const EdgeData* data, std::size_t count);
EdgeData data_of(const Edge& edge);

// ---- Nodes ----

/// Checks a new node of `graph` that will run on `gpu`. An allocation's address goes into `given`.
NodeWork node_work(Driver& driver, Graph& graph, unsigned gpu, NodeParameters& given,
                   const NodeAttributes& attributes = {});
/// Refuses a node of another type.
NodeParameters parameters_of(const GraphNode& node, NodeType type);
bool is_node_attribute(LaunchAttribute::Id id);
/// Of an attribute that has not been set.
AttributeValue default_attribute(LaunchAttribute::Id id);

/// Each checks what the program asks for. The job fails as a GPU would if its memory or its code
/// has gone by the time that it runs.
NodeWork launch_work(Driver& driver, Function& function, const LaunchSettings& settings,
                     const std::vector<std::byte>& parameters);
NodeWork copy_work(Driver& driver, const BoxCopy& box);
NodeWork fill_work(Driver& driver, const Fill& fill);
NodeWork values_work(Driver& driver, std::span<const ValueRequest> requests);
NodeWork allocation_work(Driver& driver, const Graph& graph, AllocationNode& request);
NodeWork free_work(Driver& driver, const Graph& graph, Address address);
Job host_job(Driver& driver, std::function<void()> function);
std::vector<std::byte> pack_parameters(const Kernel& kernel, void** arguments, void** extra);

// ---- Memory ----

/// Frees memory that the program owns, in stream order. `job` has no work yet.
Job free_job(Driver& driver, Job job, Address address);
/// Refuses a launch that would allocate what is there, or free what is not. With `frees_first`,
/// it returns the jobs that free what the last launch has left.
std::vector<Job> prepare_graph_memory(Driver& driver, const Executable& executable,
                                      bool frees_first);

/// The memory that a copy, a memset or a flag has been found to lie in.
struct MemoryInUse {
  Address address = 0;
  Address end = 0;
  std::string name;
  unsigned gpu = 0;
  MemoryKind kind = MemoryKind::kDevice;
};
/// None for the program's ordinary memory. Refuses freed memory. A node's may be a graph's that is
/// not there yet.
std::optional<MemoryInUse> memory_in_use(Driver& driver, Address address, bool for_node);
/// The same for a virtual address: the mappings from there on, as far as a copy may use them.
MemoryInUse mapped_in_use(const Driver& driver, Address address, bool writes);
/// What the kernels of `gpu` may do at `address`, which may be virtual.
AccessGrant::Rights rights_at(const Driver& driver, Address address, unsigned gpu);
/// For a running task. If the memory has gone, that is reported, and the task's GPU faults.
bool is_still_there(Driver& driver, const Task& task, const MemoryInUse& memory, bool writes);

// ---- Captures ----

/// Adds the node if the stream is capturing, and returns whether it is.
bool capture_node(Driver& driver, Handle stream, NodeParameters& parameters,
                  const NodeAttributes& attributes = {}, bool overlaps = false);
template <class Body>
bool capture_node(Driver& driver, Handle stream, NodeType type, const Body& body) {
  NodeParameters parameters(type, body);
  return capture_node(driver, stream, parameters);
}
/// Invalidates the capture, and ends the call with `result`.
[[noreturn]] void break_capture(const Driver& driver, StreamCapture& capture, Result result);
/// For what cannot be captured.
void refuse_if_capturing(const Driver& driver, const Stream& stream);
/// For what a replay would leave out, such as cudaMalloc. The capture modes decide.
void refuse_if_unsafe(Driver& driver);
/// For what would wait for a capturing stream of the GPU: for any, or for a blocking one.
void refuse_to_await_captures(const Driver& driver, unsigned gpu, bool only_blocking);
/// Drops the captures that pass the test, with no graph for the program.
void abandon_captures(Driver& driver, const std::function<bool(const StreamCapture&)>& test);

}  // namespace gpusim::cuda

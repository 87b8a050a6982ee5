// Making nodes of any type, and reading and changing their parameters.
#include <fmt/format.h>

#include "sim/core/base/bytes.h"
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

/// What the program can read back of a node. The pointers in `given` lead into the lists here.
struct NodeRecord {
  NodeParameters given;
  NodeAttributes attributes;
  unsigned gpu = 0;
  std::vector<std::byte> argument_bytes;
  std::vector<void*> arguments;
  std::vector<ValueRequest> requests;
  std::vector<AccessGrant> grants;
};

const NodeRecord& record_of(const GraphNode& node) {
  if (!node.work.parameters.has_value())
    gpusim_not_modelled("for the parameters of a graph's node that a library has made");
  return *std::any_cast<const std::shared_ptr<NodeRecord>&>(node.work.parameters);
}

NodeWork kernel_work(Driver& driver, NodeRecord& record) {
  auto node = record.given.as<KernelNode>();
  NodeLaunch& launch = node.launch;
  if (launch.function == nullptr) launch.function = &given(static_cast<Function*>(node.kernel));
  if (node.context != nullptr) record.gpu = driver.contexts.at(node.context).device;
  Function& function = function_on(driver, launch.function, record.gpu);
  record.gpu = function.device;
  const Kernel& kernel = kernel_of(driver, function);
  record.argument_bytes = pack_parameters(kernel, launch.arguments, launch.extra);
  for (const Parameter& parameter : kernel.parameters)
    record.arguments.push_back(&record.argument_bytes[parameter.offset]);
  launch.arguments = record.arguments.data();
  launch.extra = nullptr;
  record.given = {NodeType::kKernel, KernelNode{launch, launch.function, node.context}};

  std::vector<LaunchAttribute> attributes;
  for (const auto& [id, value] : record.attributes) attributes.push_back({id, value});
  const LaunchSettings settings{launch.grid,         launch.block,
                                launch.shared_bytes, nullptr,
                                attributes.data(),   static_cast<unsigned>(attributes.size())};
  return launch_work(driver, function, settings, record.argument_bytes);
}

NodeWork child_work(Driver& driver, const Graph& parent, ChildNode node) {
  Graph& child = graph_at(node.graph);
  require(node.is_moved == 0 || node.is_moved == 1);
  if (node.is_moved == 0) {
    require(!child.has_memory(), kNotSupported);
    return {.child = child.clone()};
  }
  const auto is_parent = [&](const GraphNode& each) { return each.work.child.get() == &parent; };
  require(&child != &parent && !child.has_node(is_parent) && !child.is_being_captured);
  NodeWork work{.child = child.shared_from_this()};
  require(driver.graphs.erase(work.child) != 0);
  return work;
}

NodeWork work_for(Driver& driver, const Graph& graph, NodeRecord& record) {
  const NodeParameters given = record.given;
  switch (given.type) {
    case NodeType::kKernel:
      return kernel_work(driver, record);
    case NodeType::kCopy:
      return copy_work(driver, given.as<CopyNode>().box);
    case NodeType::kFill:
      return fill_work(driver, given.as<Fill>());
    case NodeType::kHost: {
      const auto call = given.as<HostNode>();
      require(call.function != nullptr);
      return NodeWork::repeating({host_job(driver, [call] { call.function(call.data); })});
    }
    case NodeType::kChild:
      return child_work(driver, graph, given.as<ChildNode>());
    case NodeType::kEmpty:
      return {};
    case NodeType::kEventWait:
    case NodeType::kEventRecord:
      require(driver.events.has(given.as<Handle>()));
      return {.event = driver.events.at(given.as<Handle>()).state};
    case NodeType::kAllocation: {
      auto node = given.as<AllocationNode>();
      require(node.grants != nullptr || node.grant_count == 0);
      record.grants.assign(node.grants, node.grants + node.grant_count);
      node.grants = record.grants.data();
      NodeWork work = allocation_work(driver, graph, node);
      record.given = {given.type, node};
      return work;
    }
    case NodeType::kFree:
      return free_work(driver, graph, given.as<Address>());
    case NodeType::kValues: {
      auto node = given.as<ValuesNode>();
      require((node.requests != nullptr || node.count == 0) && node.flags == 0);
      record.requests.assign(node.requests, node.requests + node.count);
      node.requests = record.requests.data();
      record.given = {given.type, node};
      return values_work(driver, record.requests);
    }
    case NodeType::kSemaphoreSignal:
    case NodeType::kSemaphoreWait:
      gpusim_not_modelled("for a graph with external semaphores");
    case NodeType::kConditional:
      gpusim_not_modelled("for a graph with a conditional node");
  }
  throw Refusal{kInvalidValue};
}

/// The work that a node would have with other parameters or attributes.
NodeWork changed_work(Driver& driver, GraphNode& node, NodeParameters parameters,
                      const NodeAttributes& attributes) {
  const NodeRecord& record = record_of(node);
  require(parameters.type == record.given.type && !node.work.memory);
  if (parameters.type == NodeType::kChild) require(parameters.as<ChildNode>().is_moved == 0);
  return node_work(driver, node.graph, record.gpu, parameters, attributes);
}

const NodeAttributes& kernel_attributes(Handle node) {
  require(node_at(node).work.kind == NodeWork::Kind::kLaunch);
  return record_of(node_at(node)).attributes;
}

void set_attributes(Driver& driver, Handle node, const NodeAttributes& attributes) {
  GraphNode& found = node_at(node);
  found.work = changed_work(driver, found, record_of(found).given, attributes);
}

}  // namespace

NodeWork node_work(Driver& driver, Graph& graph, unsigned gpu, NodeParameters& given,
                   const NodeAttributes& attributes) {
  const auto record = std::make_shared<NodeRecord>(NodeRecord{given, attributes, gpu});
  NodeWork work = work_for(driver, graph, *record);
  work.kind = static_cast<NodeWork::Kind>(given.type);
  work.device = record->gpu;
  work.parameters = record;
  if (given.type == NodeType::kAllocation) {
    auto request = given.as<AllocationNode>();
    request.address = work.memory->address;
    given = {given.type, request};
  }
  return work;
}

NodeParameters parameters_of(const GraphNode& node, NodeType type) {
  require(record_of(node).given.type == type);
  if (node.work.child) return {type, ChildNode{node.work.child.get()}};
  return record_of(node).given;
}

bool is_node_attribute(LaunchAttribute::Id id) {
  using enum LaunchAttribute::Id;
  constexpr std::array kOfStreamsOnly{kWaitPolicy, kOverlap, kProgrammaticEvent, kCompletionEvent};
  return id > 0 && id <= kLast && std::ranges::count(kOfStreamsOnly, id) == 0;
}

AttributeValue default_attribute(LaunchAttribute::Id id) {
  AttributeValue value{};
  if (id == LaunchAttribute::kWaitPolicy) store_as(value.data(), -1);
  if (id == LaunchAttribute::kDomainMap) value[1] = std::byte{1};  // The remote domain.
  return value;
}

extern "C" {

Result cuGraphAddNode_v2(Handle* node, Handle graph, const Handle* before, const EdgeData* data,
                         std::size_t count, NodeParameters* parameters) {
  return in_context([&](Driver& driver) {
    Graph& found = graph_at(graph);
    const std::vector<Edge> edges = edges_from(before, data, count);
    require(node != nullptr &&
            found.accepts(static_cast<NodeWork::Kind>(given(parameters).type), edges));
    *node = &found.add(node_work(driver, found, driver.current_device(), *parameters), edges);
  });
}

Result cuGraphAddNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                      NodeParameters* parameters) {
  return cuGraphAddNode_v2(node, graph, before, nullptr, count, parameters);
}

Result cuGraphNodeSetParams(Handle node, const NodeParameters* parameters) {
  return in_context([&](Driver& driver) {
    GraphNode& found = node_at(node);
    found.work = changed_work(driver, found, given(parameters), record_of(found).attributes);
  });
}

Result cuGraphExecNodeSetParams(Handle executable, Handle node, const NodeParameters* parameters) {
  return in_context([&](Driver& driver) {
    GraphNode& own = node_in(driver, executable, node);
    const NodeWork work = changed_work(driver, own, given(parameters), record_of(own).attributes);
    require(!Executable::update(own, work), work.child ? kUpdateFailure : kInvalidValue);
  });
}

Result cuGraphKernelNodeGetAttribute(Handle node, LaunchAttribute::Id id, AttributeValue* value) {
  return after_init([&](Driver&) {
    const NodeAttributes& attributes = kernel_attributes(node);
    require(is_node_attribute(id));
    given(value) = attributes.contains(id) ? attributes.at(id) : default_attribute(id);
  });
}

Result cuGraphKernelNodeSetAttribute(Handle node, LaunchAttribute::Id id,
                                     const AttributeValue* value) {
  return in_context([&](Driver& driver) {
    NodeAttributes attributes = kernel_attributes(node);
    require(is_node_attribute(id));
    attributes[id] = given(value);
    set_attributes(driver, node, attributes);
  });
}

Result cuGraphKernelNodeCopyAttributes(Handle to, Handle from) {
  return in_context([&](Driver& driver) {
    kernel_attributes(to);
    set_attributes(driver, to, kernel_attributes(from));
  });
}
}

}  // namespace gpusim::cuda

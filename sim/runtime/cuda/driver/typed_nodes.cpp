// The calls for one type of node. Each is one of the calls that take any type.
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

constexpr int kNoBody = 0;

/// Where a new node goes.
struct NodePlace {
  Handle* node;
  Handle graph;
  const Handle* before;
  std::size_t count;

  Result operator()(NodeParameters& parameters) const {
    return cuGraphAddNode_v2(node, graph, before, nullptr, count, &parameters);
  }
};

/// A node that gets new parameters.
struct InGraph {
  Handle node;

  Result operator()(NodeParameters& parameters) const {
    return cuGraphNodeSetParams(node, &parameters);
  }
};

/// The same, in an executable graph alone.
struct InExecutable {
  Handle executable;
  Handle node;

  Result operator()(NodeParameters& parameters) const {
    return cuGraphExecNodeSetParams(executable, node, &parameters);
  }
};

/// `target` is one of the above.
template <class Target, class Body>
Result put_node(const Target& target, NodeType type, const Body* body) {
  if (body == nullptr) return kInvalidValue;
  NodeParameters parameters(type, *body);
  return target(parameters);
}

template <class Body>
Result get_node(Handle node, NodeType type, Body* body) {
  return after_init([&](Driver&) { given(body) = parameters_of(node_at(node), type).as<Body>(); });
}

template <class Target>
Result put_box(const Target& target, const BoxCopy* box) {
  if (box == nullptr) return kInvalidValue;
  const CopyNode copy{.box = *box};
  return put_node(target, NodeType::kCopy, &copy);
}

}  // namespace

extern "C" {

// The four calls for one revision of a kernel's parameters.
#define GPUSIM_KERNEL_NODES(REVISION, BODY)                                                   \
  Result cuGraphAddKernelNode##REVISION(Handle* node, Handle graph, const Handle* before,     \
                                        std::size_t count, const BODY* launch) {              \
    return put_node(NodePlace{node, graph, before, count}, NodeType::kKernel, launch);        \
  }                                                                                           \
  Result cuGraphKernelNodeGetParams##REVISION(Handle node, std::add_pointer_t<BODY> launch) { \
    return get_node(node, NodeType::kKernel, launch);                                         \
  }                                                                                           \
  Result cuGraphKernelNodeSetParams##REVISION(Handle node, const BODY* launch) {              \
    return put_node(InGraph{node}, NodeType::kKernel, launch);                                \
  }                                                                                           \
  Result cuGraphExecKernelNodeSetParams##REVISION(Handle executable, Handle node,             \
                                                  const BODY* launch) {                       \
    return put_node(InExecutable{executable, node}, NodeType::kKernel, launch);               \
  }
GPUSIM_KERNEL_NODES(, NodeLaunch)
GPUSIM_KERNEL_NODES(_v2, KernelNode)
#undef GPUSIM_KERNEL_NODES

Result cuGraphAddMemcpyNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                            const BoxCopy* box, Handle /*context*/) {
  return put_box(NodePlace{node, graph, before, count}, box);
}
Result cuGraphMemcpyNodeGetParams(Handle node, BoxCopy* box) {
  CopyNode copy;
  const Result result = box != nullptr ? get_node(node, NodeType::kCopy, &copy) : kInvalidValue;
  if (result == kSuccess) *box = copy.box;
  return result;
}
Result cuGraphMemcpyNodeSetParams(Handle node, const BoxCopy* box) {
  return put_box(InGraph{node}, box);
}
Result cuGraphExecMemcpyNodeSetParams(Handle executable, Handle node, const BoxCopy* box,
                                      Handle /*context*/) {
  return put_box(InExecutable{executable, node}, box);
}

Result cuGraphAddMemsetNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                            const Fill* fill, Handle /*context*/) {
  return put_node(NodePlace{node, graph, before, count}, NodeType::kFill, fill);
}
Result cuGraphMemsetNodeGetParams(Handle node, Fill* fill) {
  return get_node(node, NodeType::kFill, fill);
}
Result cuGraphMemsetNodeSetParams(Handle node, const Fill* fill) {
  return put_node(InGraph{node}, NodeType::kFill, fill);
}
Result cuGraphExecMemsetNodeSetParams(Handle executable, Handle node, const Fill* fill,
                                      Handle /*context*/) {
  return put_node(InExecutable{executable, node}, NodeType::kFill, fill);
}

Result cuGraphAddHostNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                          const HostNode* call) {
  return put_node(NodePlace{node, graph, before, count}, NodeType::kHost, call);
}
Result cuGraphHostNodeGetParams(Handle node, HostNode* call) {
  return get_node(node, NodeType::kHost, call);
}
Result cuGraphHostNodeSetParams(Handle node, const HostNode* call) {
  return put_node(InGraph{node}, NodeType::kHost, call);
}
Result cuGraphExecHostNodeSetParams(Handle executable, Handle node, const HostNode* call) {
  return put_node(InExecutable{executable, node}, NodeType::kHost, call);
}

Result cuGraphAddBatchMemOpNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                                const ValuesNode* batch) {
  return put_node(NodePlace{node, graph, before, count}, NodeType::kValues, batch);
}
Result cuGraphBatchMemOpNodeGetParams(Handle node, ValuesNode* batch) {
  return get_node(node, NodeType::kValues, batch);
}
Result cuGraphBatchMemOpNodeSetParams(Handle node, const ValuesNode* batch) {
  return put_node(InGraph{node}, NodeType::kValues, batch);
}
Result cuGraphExecBatchMemOpNodeSetParams(Handle executable, Handle node, const ValuesNode* batch) {
  return put_node(InExecutable{executable, node}, NodeType::kValues, batch);
}

Result cuGraphAddEventRecordNode(Handle* node, Handle graph, const Handle* before,
                                 std::size_t count, Handle event) {
  return put_node(NodePlace{node, graph, before, count}, NodeType::kEventRecord, &event);
}
Result cuGraphEventRecordNodeGetEvent(Handle node, Handle* event) {
  return get_node(node, NodeType::kEventRecord, event);
}
Result cuGraphEventRecordNodeSetEvent(Handle node, Handle event) {
  return put_node(InGraph{node}, NodeType::kEventRecord, &event);
}
Result cuGraphExecEventRecordNodeSetEvent(Handle executable, Handle node, Handle event) {
  return put_node(InExecutable{executable, node}, NodeType::kEventRecord, &event);
}

Result cuGraphAddEventWaitNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                               Handle event) {
  return put_node(NodePlace{node, graph, before, count}, NodeType::kEventWait, &event);
}
Result cuGraphEventWaitNodeGetEvent(Handle node, Handle* event) {
  return get_node(node, NodeType::kEventWait, event);
}
Result cuGraphEventWaitNodeSetEvent(Handle node, Handle event) {
  return put_node(InGraph{node}, NodeType::kEventWait, &event);
}
Result cuGraphExecEventWaitNodeSetEvent(Handle executable, Handle node, Handle event) {
  return put_node(InExecutable{executable, node}, NodeType::kEventWait, &event);
}

Result cuGraphAddChildGraphNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                                Handle child) {
  return put_node(NodePlace{node, graph, before, count}, NodeType::kChild, &child);
}
Result cuGraphChildGraphNodeGetGraph(Handle node, Handle* child) {
  return get_node(node, NodeType::kChild, child);
}
Result cuGraphExecChildGraphNodeSetParams(Handle executable, Handle node, Handle child) {
  return put_node(InExecutable{executable, node}, NodeType::kChild, &child);
}

Result cuGraphAddEmptyNode(Handle* node, Handle graph, const Handle* before, std::size_t count) {
  return put_node(NodePlace{node, graph, before, count}, NodeType::kEmpty, &kNoBody);
}

Result cuGraphMemAllocNodeGetParams(Handle node, AllocationNode* request) {
  return get_node(node, NodeType::kAllocation, request);
}
Result cuGraphAddMemFreeNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                             Address address) {
  return put_node(NodePlace{node, graph, before, count}, NodeType::kFree, &address);
}
Result cuGraphMemFreeNodeGetParams(Handle node, Address* address) {
  return get_node(node, NodeType::kFree, address);
}
Result cuGraphAddMemAllocNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                              AllocationNode* request) {
  if (request == nullptr) return kInvalidValue;
  NodeParameters parameters(NodeType::kAllocation, *request);
  const Result result = NodePlace{node, graph, before, count}(parameters);
  *request = parameters.as<AllocationNode>();
  return result;
}
}

}  // namespace gpusim::cuda

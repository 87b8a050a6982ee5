// Nodes of kernels and copies, whose parameters the driver has in another form.
#include "sim/runtime/cuda/runtime/copies.h"

namespace gpusim::cuda {

/// cudaMemcpyNodeParams.
struct RuntimeCopyNode {
  std::array<int, 4> flags;
  RuntimeCopy copy;
};

namespace {

template <class Use>
Result use_launch(const NodeLaunch* given, Use use) {
  if (given == nullptr) return remembered(kInvalidValue);
  NodeLaunch launch = *given;
  const Result found = find_kernel(given->function, launch.function);
  return remembered(found != kSuccess ? found : use(&launch));
}

/// Calls `use` with the driver's form of parameters of any type.
template <class Use>
Result use_parameters(NodeParameters* given, Use use) {
  const auto use_as = [&](const auto& body) {
    NodeParameters parameters(given->type, body);
    return use(&parameters);
  };
  if (given != nullptr && given->type == NodeType::kKernel) {
    const auto launch = given->as<NodeLaunch>();
    return use_launch(&launch, [&](const NodeLaunch* own) { return use_as(*own); });
  }
  if (given != nullptr && given->type == NodeType::kCopy) {
    return use_copy(given->as<RuntimeCopyNode>().copy,
                    [&](const BoxCopy* box) { return use_as(CopyNode{.box = *box}); });
  }
  const Result entered = enter_runtime();
  return remembered(entered != kSuccess ? entered : use(given));
}

CopyUse as_new_node(Handle* node, Handle graph, const Handle* before, std::size_t count) {
  return [=](const BoxCopy* box) {
    return cuGraphAddMemcpyNode(node, graph, before, count, box, nullptr);
  };
}

CopyUse in_graph(Handle node) {
  return [=](const BoxCopy* box) { return cuGraphMemcpyNodeSetParams(node, box); };
}

CopyUse in_executable(Handle executable, Handle node) {
  return [=](const BoxCopy* box) {
    return cuGraphExecMemcpyNodeSetParams(executable, node, box, nullptr);
  };
}

Result use_given_copy(const RuntimeCopy* copy, const CopyUse& use) {
  return copy != nullptr ? use_copy(*copy, use) : remembered(kInvalidValue);
}

RuntimeCopy copy_for_program(const BoxCopy& box) {
  const auto side = [&](const BoxCopy::Side& one) -> RuntimeCopy::Side {
    const void* start = one.type == MemoryType::kHost ? one.host : pointer_to(one.device);
    return {one.array, {one.x, one.y, one.z}, {start, one.pitch, box.width, one.height}};
  };
  const bool to_device = box.to.type == MemoryType::kDevice;
  const Direction direction = box.from.type == MemoryType::kDevice
                                  ? (to_device ? Direction::kWithinDevice : Direction::kToHost)
                                  : (to_device ? Direction::kToDevice : Direction::kInferred);
  return {side(box.from), side(box.to), {box.width, box.height, box.depth}, direction};
}

}  // namespace

extern "C" {

// ---- Any type ----

Result GPUSIM_WITH_EDGE_DATA(cudaGraphAddNode, _v2)(Handle* node, Handle graph,
                                                    const Handle* before, const EdgeData* data,
                                                    std::size_t count, NodeParameters* parameters) {
  return use_parameters(parameters, [&](NodeParameters* own) {
    return cuGraphAddNode_v2(node, graph, before, data, count, own);
  });
}
#if GPUSIM_CUDA_MAJOR == 12
Result cudaGraphAddNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                        NodeParameters* parameters) {
  return cudaGraphAddNode_v2(node, graph, before, nullptr, count, parameters);
}
#endif
Result cudaGraphNodeSetParams(Handle node, NodeParameters* parameters) {
  return use_parameters(parameters,
                        [&](NodeParameters* own) { return cuGraphNodeSetParams(node, own); });
}
Result cudaGraphExecNodeSetParams(Handle executable, Handle node, NodeParameters* parameters) {
  return use_parameters(parameters, [&](NodeParameters* own) {
    return cuGraphExecNodeSetParams(executable, node, own);
  });
}

// ---- Kernels ----

Result cudaGraphAddKernelNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                              const NodeLaunch* launch) {
  return use_launch(launch, [&](const NodeLaunch* own) {
    return cuGraphAddKernelNode(node, graph, before, count, own);
  });
}
Result cudaGraphKernelNodeSetParams(Handle node, const NodeLaunch* launch) {
  return use_launch(launch,
                    [&](const NodeLaunch* own) { return cuGraphKernelNodeSetParams(node, own); });
}
Result cudaGraphExecKernelNodeSetParams(Handle executable, Handle node, const NodeLaunch* launch) {
  return use_launch(launch, [&](const NodeLaunch* own) {
    return cuGraphExecKernelNodeSetParams(executable, node, own);
  });
}
Result cudaGraphKernelNodeGetParams(Handle node, NodeLaunch* launch) {
  const Result result = via_driver(cuGraphKernelNodeGetParams, node, launch);
  if (result == kSuccess) launch->function = stand_in_for(launch->function);
  return result;
}

// ---- Copies ----

Result cudaGraphMemcpyNodeGetParams(Handle node, RuntimeCopy* copy) {
  BoxCopy box;
  const Result result =
      via_driver(cuGraphMemcpyNodeGetParams, node, copy != nullptr ? &box : nullptr);
  if (result == kSuccess) *copy = copy_for_program(box);
  return result;
}

// The four ways to give a copy. The parameters that they start with come last here.
#define GPUSIM_COPY_NODES(NAME, USE, ...)                                                    \
  Result NAME(__VA_ARGS__, const RuntimeCopy* copy) { return use_given_copy(copy, USE); }    \
  Result NAME##1D(__VA_ARGS__, void* to, const void* from, std::size_t size,                 \
                  Direction direction) {                                                     \
    return use_copy(rows_between({to}, {from}, size, 1, direction), USE);                    \
  }                                                                                          \
  Result NAME##ToSymbol(__VA_ARGS__, const void* symbol, const void* from, std::size_t size, \
                        std::size_t offset, Direction direction) {                           \
    return copy_symbol(symbol, offset, from, size, Direction::kToDevice, direction, USE);    \
  }                                                                                          \
  Result NAME##FromSymbol(__VA_ARGS__, void* to, const void* symbol, std::size_t size,       \
                          std::size_t offset, Direction direction) {                         \
    return copy_symbol(symbol, offset, to, size, Direction::kToHost, direction, USE);        \
  }
GPUSIM_COPY_NODES(cudaGraphAddMemcpyNode, as_new_node(node, graph, before, count), Handle* node,
                  Handle graph, const Handle* before, std::size_t count)
GPUSIM_COPY_NODES(cudaGraphMemcpyNodeSetParams, in_graph(node), Handle node)
GPUSIM_COPY_NODES(cudaGraphExecMemcpyNodeSetParams, in_executable(executable, node),
                  Handle executable, Handle node)
#undef GPUSIM_COPY_NODES
}

}  // namespace gpusim::cuda

// The calls for graphs and captures that only hand on their arguments.
#include "sim/runtime/cuda/runtime/runtime.h"

namespace gpusim::cuda {
extern "C" {

Result cudaStreamBeginCapture(Handle stream, int mode) {
  return via_driver(cuStreamBeginCapture_v2, stream, mode);
}
Result cudaStreamBeginCaptureToGraph(Handle stream, Handle graph, const Handle* before,
                                     const EdgeData* data, std::size_t count, int mode) {
  return via_driver(cuStreamBeginCaptureToGraph, stream, graph, before, data, count, mode);
}
Result cudaStreamEndCapture(Handle stream, Handle* graph) {
  return via_driver(cuStreamEndCapture, stream, graph);
}
Result cudaThreadExchangeStreamCaptureMode(int* mode) {
  return via_driver(cuThreadExchangeStreamCaptureMode, mode);
}
Result cudaGraphCreate(Handle* graph, unsigned flags) {
  return via_driver(cuGraphCreate, graph, flags);
}
Result cudaGraphClone(Handle* clone, Handle graph) {
  return via_driver(cuGraphClone, clone, graph);
}
Result cudaGraphDestroy(Handle graph) { return via_driver(cuGraphDestroy, graph); }
Result cudaGraphDestroyNode(Handle node) { return via_driver(cuGraphDestroyNode, node); }
Result cudaGraphNodeFindInClone(Handle* twin, Handle node, Handle clone) {
  return via_driver(cuGraphNodeFindInClone, twin, node, clone);
}
Result cudaGraphNodeGetType(Handle node, NodeType* type) {
  return via_driver(cuGraphNodeGetType, node, type);
}
Result cudaGraphGetNodes(Handle graph, Handle* nodes, std::size_t* count) {
  return via_driver(cuGraphGetNodes, graph, nodes, count);
}
Result cudaGraphGetRootNodes(Handle graph, Handle* nodes, std::size_t* count) {
  return via_driver(cuGraphGetRootNodes, graph, nodes, count);
}
Result cudaGraphDebugDotPrint(Handle graph, const char* path, unsigned flags) {
  return via_driver(cuGraphDebugDotPrint, graph, path, flags);
}
Result cudaGraphInstantiateWithFlags(Handle* executable, Handle graph, std::uint64_t flags) {
  return via_driver(cuGraphInstantiateWithFlags, executable, graph, flags);
}
Result cudaGraphInstantiateWithParams(Handle* executable, Handle graph, Instantiation* wishes) {
  return via_driver(cuGraphInstantiateWithParams, executable, graph, wishes);
}
Result cudaGraphExecGetFlags(Handle executable, std::uint64_t* flags) {
  return via_driver(cuGraphExecGetFlags, executable, flags);
}
Result cudaGraphExecUpdate(Handle executable, Handle graph, UpdateOutcome* outcome) {
  return via_driver(cuGraphExecUpdate_v2, executable, graph, outcome);
}
Result cudaGraphNodeSetEnabled(Handle executable, Handle node, unsigned is_enabled) {
  return via_driver(cuGraphNodeSetEnabled, executable, node, is_enabled);
}
Result cudaGraphNodeGetEnabled(Handle executable, Handle node, unsigned* is_enabled) {
  return via_driver(cuGraphNodeGetEnabled, executable, node, is_enabled);
}
Result cudaGraphUpload(Handle executable, Handle stream) {
  return via_driver(cuGraphUpload, executable, stream);
}
Result cudaGraphLaunch(Handle executable, Handle stream) {
  return via_driver(cuGraphLaunch, executable, stream);
}
Result cudaGraphExecDestroy(Handle executable) {
  return via_driver(cuGraphExecDestroy, executable);
}
Result cudaDeviceGraphMemTrim(int device) { return via_driver(cuDeviceGraphMemTrim, device); }
Result cudaDeviceGetGraphMemAttribute(int device, int attribute, std::uint64_t* value) {
  return via_driver(cuDeviceGetGraphMemAttribute, device, attribute, value);
}
Result cudaDeviceSetGraphMemAttribute(int device, int attribute, const std::uint64_t* value) {
  return via_driver(cuDeviceSetGraphMemAttribute, device, attribute, value);
}
Result cudaUserObjectCreate(Handle* object, void* data, HostFunction destroy, unsigned count,
                            unsigned flags) {
  return via_driver(cuUserObjectCreate, object, data, destroy, count, flags);
}
Result cudaUserObjectRetain(Handle object, unsigned count) {
  return via_driver(cuUserObjectRetain, object, count);
}
Result cudaUserObjectRelease(Handle object, unsigned count) {
  return via_driver(cuUserObjectRelease, object, count);
}
Result cudaGraphRetainUserObject(Handle graph, Handle object, unsigned count, unsigned flags) {
  return via_driver(cuGraphRetainUserObject, graph, object, count, flags);
}
Result cudaGraphReleaseUserObject(Handle graph, Handle object, unsigned count) {
  return via_driver(cuGraphReleaseUserObject, graph, object, count);
}
Result cudaGraphInstantiate(Handle* executable, Handle graph, std::uint64_t flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}
Result cudaStreamIsCapturing(Handle stream, int* status) {
  return via_driver(cuStreamIsCapturing, stream, status);
}

// ---- Nodes whose parameters are the driver's ----

Result cudaGraphAddMemsetNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                              const Fill* fill) {
  return via_driver(cuGraphAddMemsetNode, node, graph, before, count, fill, nullptr);
}
Result cudaGraphMemsetNodeGetParams(Handle node, Fill* fill) {
  return via_driver(cuGraphMemsetNodeGetParams, node, fill);
}
Result cudaGraphMemsetNodeSetParams(Handle node, const Fill* fill) {
  return via_driver(cuGraphMemsetNodeSetParams, node, fill);
}
Result cudaGraphExecMemsetNodeSetParams(Handle executable, Handle node, const Fill* fill) {
  return via_driver(cuGraphExecMemsetNodeSetParams, executable, node, fill, nullptr);
}
Result cudaGraphAddHostNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                            const HostNode* call) {
  return via_driver(cuGraphAddHostNode, node, graph, before, count, call);
}
Result cudaGraphHostNodeGetParams(Handle node, HostNode* call) {
  return via_driver(cuGraphHostNodeGetParams, node, call);
}
Result cudaGraphHostNodeSetParams(Handle node, const HostNode* call) {
  return via_driver(cuGraphHostNodeSetParams, node, call);
}
Result cudaGraphExecHostNodeSetParams(Handle executable, Handle node, const HostNode* call) {
  return via_driver(cuGraphExecHostNodeSetParams, executable, node, call);
}
Result cudaGraphAddEventRecordNode(Handle* node, Handle graph, const Handle* before,
                                   std::size_t count, Handle event) {
  return via_driver(cuGraphAddEventRecordNode, node, graph, before, count, event);
}
Result cudaGraphEventRecordNodeGetEvent(Handle node, Handle* event) {
  return via_driver(cuGraphEventRecordNodeGetEvent, node, event);
}
Result cudaGraphEventRecordNodeSetEvent(Handle node, Handle event) {
  return via_driver(cuGraphEventRecordNodeSetEvent, node, event);
}
Result cudaGraphExecEventRecordNodeSetEvent(Handle executable, Handle node, Handle event) {
  return via_driver(cuGraphExecEventRecordNodeSetEvent, executable, node, event);
}
Result cudaGraphAddEventWaitNode(Handle* node, Handle graph, const Handle* before,
                                 std::size_t count, Handle event) {
  return via_driver(cuGraphAddEventWaitNode, node, graph, before, count, event);
}
Result cudaGraphEventWaitNodeGetEvent(Handle node, Handle* event) {
  return via_driver(cuGraphEventWaitNodeGetEvent, node, event);
}
Result cudaGraphEventWaitNodeSetEvent(Handle node, Handle event) {
  return via_driver(cuGraphEventWaitNodeSetEvent, node, event);
}
Result cudaGraphExecEventWaitNodeSetEvent(Handle executable, Handle node, Handle event) {
  return via_driver(cuGraphExecEventWaitNodeSetEvent, executable, node, event);
}
Result cudaGraphAddChildGraphNode(Handle* node, Handle graph, const Handle* before,
                                  std::size_t count, Handle child) {
  return via_driver(cuGraphAddChildGraphNode, node, graph, before, count, child);
}
Result cudaGraphChildGraphNodeGetGraph(Handle node, Handle* child) {
  return via_driver(cuGraphChildGraphNodeGetGraph, node, child);
}
Result cudaGraphExecChildGraphNodeSetParams(Handle executable, Handle node, Handle child) {
  return via_driver(cuGraphExecChildGraphNodeSetParams, executable, node, child);
}
Result cudaGraphAddEmptyNode(Handle* node, Handle graph, const Handle* before, std::size_t count) {
  return via_driver(cuGraphAddEmptyNode, node, graph, before, count);
}
Result cudaGraphMemAllocNodeGetParams(Handle node, AllocationNode* request) {
  return via_driver(cuGraphMemAllocNodeGetParams, node, request);
}
Result cudaGraphAddMemFreeNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                               Address address) {
  return via_driver(cuGraphAddMemFreeNode, node, graph, before, count, address);
}
Result cudaGraphMemFreeNodeGetParams(Handle node, Address* address) {
  return via_driver(cuGraphMemFreeNodeGetParams, node, address);
}
Result cudaGraphAddMemAllocNode(Handle* node, Handle graph, const Handle* before, std::size_t count,
                                AllocationNode* request) {
  return via_driver(cuGraphAddMemAllocNode, node, graph, before, count, request);
}
Result cudaGraphKernelNodeGetAttribute(Handle node, LaunchAttribute::Id id, AttributeValue* value) {
  return via_driver(cuGraphKernelNodeGetAttribute, node, id, value);
}
Result cudaGraphKernelNodeSetAttribute(Handle node, LaunchAttribute::Id id,
                                       const AttributeValue* value) {
  return via_driver(cuGraphKernelNodeSetAttribute, node, id, value);
}
Result cudaGraphKernelNodeCopyAttributes(Handle to, Handle from) {
  return via_driver(cuGraphKernelNodeCopyAttributes, to, from);
}

// ---- Edges ----

Result GPUSIM_WITH_EDGE_DATA(cudaGraphGetEdges, _v2)(Handle graph, Handle* from, Handle* to,
                                                     EdgeData* data, std::size_t* count) {
  return via_driver(cuGraphGetEdges_v2, graph, from, to, data, count);
}
Result GPUSIM_WITH_EDGE_DATA(cudaGraphNodeGetDependencies,
                             _v2)(Handle node, Handle* nodes, EdgeData* data, std::size_t* count) {
  return via_driver(cuGraphNodeGetDependencies_v2, node, nodes, data, count);
}
Result GPUSIM_WITH_EDGE_DATA(cudaGraphNodeGetDependentNodes,
                             _v2)(Handle node, Handle* nodes, EdgeData* data, std::size_t* count) {
  return via_driver(cuGraphNodeGetDependentNodes_v2, node, nodes, data, count);
}
Result GPUSIM_WITH_EDGE_DATA(cudaGraphAddDependencies, _v2)(Handle graph, const Handle* from,
                                                            const Handle* to, const EdgeData* data,
                                                            std::size_t count) {
  return via_driver(cuGraphAddDependencies_v2, graph, from, to, data, count);
}
Result GPUSIM_WITH_EDGE_DATA(cudaGraphRemoveDependencies,
                             _v2)(Handle graph, const Handle* from, const Handle* to,
                                  const EdgeData* data, std::size_t count) {
  return via_driver(cuGraphRemoveDependencies_v2, graph, from, to, data, count);
}
Result GPUSIM_WITH_EDGE_DATA(cudaStreamUpdateCaptureDependencies,
                             _v2)(Handle stream, const Handle* before, const EdgeData* data,
                                  std::size_t count, unsigned flags) {
  return via_driver(cuStreamUpdateCaptureDependencies_v2, stream, before, data, count, flags);
}
Result GPUSIM_WITH_EDGE_DATA(cudaStreamGetCaptureInfo,
                             _v3)(Handle stream, int* status, std::uint64_t* id, Handle* graph,
                                  const Handle** before, const EdgeData** data,
                                  std::size_t* count) {
  return via_driver(cuStreamGetCaptureInfo_v3, stream, status, id, graph, before, data, count);
}

#if GPUSIM_CUDA_MAJOR == 12
Result cudaGraphGetEdges(Handle graph, Handle* from, Handle* to, std::size_t* count) {
  return via_driver(cuGraphGetEdges_v2, graph, from, to, nullptr, count);
}
Result cudaGraphNodeGetDependencies(Handle node, Handle* nodes, std::size_t* count) {
  return via_driver(cuGraphNodeGetDependencies_v2, node, nodes, nullptr, count);
}
Result cudaGraphNodeGetDependentNodes(Handle node, Handle* nodes, std::size_t* count) {
  return via_driver(cuGraphNodeGetDependentNodes_v2, node, nodes, nullptr, count);
}
Result cudaGraphAddDependencies(Handle graph, const Handle* from, const Handle* to,
                                std::size_t count) {
  return via_driver(cuGraphAddDependencies_v2, graph, from, to, nullptr, count);
}
Result cudaGraphRemoveDependencies(Handle graph, const Handle* from, const Handle* to,
                                   std::size_t count) {
  return via_driver(cuGraphRemoveDependencies_v2, graph, from, to, nullptr, count);
}
Result cudaStreamUpdateCaptureDependencies(Handle stream, const Handle* before, std::size_t count,
                                           unsigned flags) {
  return via_driver(cuStreamUpdateCaptureDependencies_v2, stream, before, nullptr, count, flags);
}
Result cudaStreamGetCaptureInfo_v2(Handle stream, int* status, std::uint64_t* id, Handle* graph,
                                   const Handle** before, std::size_t* count) {
  return via_driver(cuStreamGetCaptureInfo_v3, stream, status, id, graph, before, nullptr, count);
}
Result cudaStreamGetCaptureInfo(Handle stream, int* status, std::uint64_t* id) {
  return cudaStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}
#endif
}
}  // namespace gpusim::cuda
